// What the buttons and keys do.
"use strict";

function changeView(change) {
  Object.assign(view, { picks: null, overview: false }, change);
  if (view.filter !== "test") view.testGuesses = false;
  $("search").value = view.query;
  grid.show(currentSections());
}

const showEverything = () => changeView({ filter: "all", className: null, query: "" });

let lastAnswered = [];
/** What "more like these" means: the selected figures, or else those that were just labelled. */
const examples = () => (grid.selected().length ? grid.selected() : lastAnswered);

function findMore(picks) {
  if (!picks.length || !similar.available) return;
  // The picks without a label come last and stay selected, so that one Shift+click takes them and the best matches.
  const open = picks.filter((figure) => !labelOf(figure));
  changeView({ filter: "all", className: null, query: "", picks: [...picks.filter(labelOf), ...open] });
  grid.select(open, open[0] ?? grid.after(view.picks.at(-1)));
  grid.scrollTo(view.picks.at(-1));
}

/** Give each of `chosen` the label that `labelFor` names for it, and move on. */
function answer(chosen, labelFor, report) {
  if (!chosen.length) return toast("Select a figure first: click it, or press an arrow key.");
  const replaced = chosen.filter(
    (figure) => labelOf(figure) && labelFor(figure) && labelOf(figure) !== labelFor(figure),
  );
  work.apply(
    chosen.map((figure) => {
      const label = labelFor(figure);
      const test = page.sample ? label !== "" || figure.test : work.answerOf(figure.row).test;
      return { row: figure.row, answer: { label, test } };
    }),
  );
  const replacing = replaced.length ? `, replacing ${count(replaced.length, "label")}` : "";
  toast(`${report(count(chosen.length, "figure"))}${replacing}. Press U to undo.`);
  lastAnswered = chosen;
  grid.advance();
}

const label = (name) =>
  answer(
    grid.selected(),
    () => name,
    (amount) => `Labelled ${amount} as ${classes.nameOf(name)}`,
  );
const clearLabels = () =>
  answer(
    grid.selected(),
    () => "",
    (amount) => `Removed the label of ${amount}`,
  );

function confirmShown() {
  const chosen = grid.selected().filter(classOf);
  if (grid.selected().length && !chosen.length) toast("There is no guess to confirm here. Choose a class.");
  else answer(chosen, classOf, (amount) => `Confirmed ${amount}`);
}

function step(direction) {
  const rows = work[direction]();
  toast(
    rows.length
      ? `${direction === "undo" ? "Undone" : "Redone"} for ${count(rows.length, "figure")}.`
      : `Nothing to ${direction}.`,
  );
  if (rows.length) grid.goTo(rows.map((row) => figureInRow.get(row)));
}

function askClassName() {
  const selected = grid.selected().length;
  $("class-name").value = "";
  $("known-classes").replaceChildren(...classes.offered().map((name) => new Option(classes.titleOf(name), name)));
  $("naming-note").textContent = selected
    ? `It becomes the label of ${count(selected, "selected figure")}.`
    : "It gets a key of its own.";
  $("naming").showModal();
}

function takeClassName() {
  // As `clean_name` does when the file is read.
  const typed = $("class-name")
    .value.normalize("NFC")
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim();
  if (!typed) return;
  const name = classes.find(typed) ?? typed;
  if (!classes.all().includes(name)) work.addClass(name);
  if (grid.selected().length) label(name);
  else refresh();
}

async function saveLabels() {
  await download();
  const column = page.labelColumn === "label" ? "" : ` data.label=${page.labelColumn}`;
  notice(
    "saved",
    "Saved to this browser's downloads as labels.csv, or with a number added if that name was taken. " +
      `Train on the newest one, wherever it is: figcls train data.path=labels.csv${column}`,
  );
  refresh();
}

function save() {
  const last = figures.findLastIndex(isDone);
  const skipped = page.sample ? figures.slice(0, last + 1).filter((figure) => !isDone(figure)).length : 0;
  if (!skipped) return saveLabels();
  const why =
    "A test split without the hard figures gives too good a score. Label them too, as “other” if nothing fits.";
  return ask(`You skipped ${count(skipped, "figure")} of the sample`, element("p", {}, why), {
    "Show them": () => changeView({ filter: "open", className: null, query: "" }),
    "Save anyway": saveLabels,
  });
}

/** Let the person choose between the file and her labels from an earlier page. */
function offer(held) {
  const MOST_LISTED = 200;
  const decide = (action) => () => {
    // What she has labelled since the page opened is newer than either.
    action(held.filter(({ row }) => !work.answered(row)));
    $("notice-held").remove();
    refresh();
  };
  const line = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const compare = () =>
    ask(
      "Your earlier labels, and the file's",
      element(
        "table",
        {},
        line("th", "Figure", "In the file", "Yours"),
        ...held.slice(0, MOST_LISTED).map(({ row, answer }) => {
          const picture = figureInRow.get(row)?.picture;
          return line(
            "td",
            picture ? element("img", { src: picture }) : `row ${row + 1}, not shown here`,
            page.labels[row] || "no label",
            `${answer.label || "no label"}${answer.test ? " (test split)" : ""}`,
          );
        }),
        held.length > MOST_LISTED && line("td", `and ${number(held.length - MOST_LISTED)} more`),
      ),
      { "Keep the file's": decide(work.decline), "Use mine": decide(work.apply) },
    );
  notice(
    "held",
    `This browser holds ${count(held.length, "label")} from an earlier page that ${page.name} does not have. ` +
      "The file's labels stand unless you choose yours.",
    { warning: true, buttons: [button("Compare…", compare)] },
  );
}
