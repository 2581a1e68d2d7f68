// What the buttons and keys do to the view and to the chosen figures.
"use strict";

function changeView(change) {
  Object.assign(view, { picks: null, overview: false }, change);
  if (view.filter !== "test") view.testGuesses = false;
  for (const [field, id] of Object.entries(FIELDS)) if ($(id).value !== view[field]) $(id).value = view[field];
  grid.show(currentSections());
  selection.clear(false); // A key must never label a figure that is no longer listed.
  refresh();
}

const showEverything = () => changeView(UNFILTERED);

let lastAnswered = [];
/** What "more like these" means: the chosen figures, or else those that were just labelled. */
const examples = () => (selection.chosen().length ? selection.chosen() : lastAnswered);

function findMore(picks) {
  if (!picks.length || !similar.available) return;
  if (!picks.some(similar.compared)) return toast("These were not compared by look, so there is nothing to go by.");
  // The picks without a label come last and are ticked, so that one Shift+click takes them and the best matches.
  const open = picks.filter((figure) => !isDone(figure));
  changeView({ ...UNFILTERED, picks: [...picks.filter(isDone), ...open] });
  selection.tick(open, open[0] ?? grid.neighbour(view.picks.at(-1), 1, 0));
  grid.scrollTo(view.picks.at(-1));
}

/**
 * Change the answers of the chosen figures. `fieldsFor` gives the change for one, or nothing to leave it alone, and
 * `report` words the result. With `advance`, the page moves on from a single figure to the next.
 */
function answer(fieldsFor, report, { advance = true, nothing = "It is set aside. Take it back first." } = {}) {
  const chosen = selection.chosen();
  if (!chosen.length) return toast("Choose a figure first: click it, tick it, or press an arrow key.");
  if (selection.isBlind()) return toast("The selected figure is out of sight. Click the one that you mean.");
  const answered = chosen.filter(fieldsFor);
  if (!answered.length) return toast(nothing);
  const changes = answered.map((figure) => work.change(figure.row, fieldsFor(figure)));
  if (page.sample)
    for (const { row, answer } of changes) answer.test = answer.label !== "" || answer.skip || work.inFile(row).test;
  const replaced = answered.filter((figure, i) => {
    const [before, after] = [labelOf(figure), changes[i].answer.label];
    return before && after && before !== after;
  });
  work.apply(changes);
  const replacing = replaced.length ? `, replacing ${count(replaced.length, "label")}` : "";
  toast(`${report(count(answered.length, "figure"))}${replacing}. Press U to undo.`);
  lastAnswered = answered.filter((figure) => !isAside(figure));
  selection.finish(chosen, advance);
  refresh();
}

function label(name, options) {
  const report = (amount) => `Labelled ${amount} as ${classes.nameOf(name)}`;
  answer((figure) => !isAside(figure) && { label: name }, report, options);
}

function clearLabels() {
  const report = (amount) => `Removed the label of ${amount}`;
  answer((figure) => labelOf(figure) && { label: "" }, report, { nothing: "There is no label to remove." });
}

function confirmShown() {
  const fieldsFor = (figure) => !isAside(figure) && classOf(figure) && { label: classOf(figure) };
  answer(fieldsFor, (amount) => `Confirmed ${amount}`, { nothing: "There is no guess to confirm here." });
}

/** Set the chosen figures aside, or take them back if they all are. Their labels stay. */
function toggleAside() {
  const skip = !selection.chosen().every(isAside);
  answer(
    () => ({ skip }),
    (amount) => `${skip ? "Set aside" : "Took back"} ${amount}`,
  );
}

function step(direction) {
  if (!work.can(direction)) return toast(`Nothing to ${direction}.`);
  const rows = work[direction]();
  toast(`${direction === "undo" ? "Undone" : "Redone"}${rows.length ? ` for ${count(rows.length, "figure")}` : ""}.`);
  if (view.className !== null && !classes.all().includes(view.className)) return changeView({ className: null });
  selection.goTo(rows.map((row) => figureInRow.get(row)));
  refresh();
}
