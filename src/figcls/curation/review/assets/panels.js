// Everything around the grid: the counts, the filters, the hint and the class buttons.
"use strict";

function filterButton(title, amount, pressed, change) {
  const properties = { className: "filter", title, ariaPressed: pressed, onclick: () => changeView(change) };
  return element("button", properties, element("span", { className: "clip" }, title), element("span", {}, amount));
}

function paintFilters() {
  const everything = { filter: "all", className: null, query: "" };
  const found = number(groupBy(figures.filter(classOf), classOf).size);
  $("filters").replaceChildren(
    page.overview ? filterButton("Classes", found, view.overview, { ...everything, overview: true }) : "",
    ...Object.entries(FILTERS).flatMap(([filter, { title, test, optional }]) => {
      const amount = figures.filter(test).length;
      const pressed = view.filter === filter && view.className === null && !view.picks && !view.overview;
      return amount || !optional || pressed
        ? filterButton(title, number(amount), pressed, { filter, className: null })
        : [];
    }),
  );
  $("by-class").ariaPressed = !view.byLook;
  $("by-look").ariaPressed = view.byLook;

  const members = groupBy(figures, classOf);
  const guesses = figures.some(guessOf);
  $("count-legend").textContent = guesses ? "labelled + guessed" : "";
  $("class-filters").replaceChildren(
    ...classes.all().map((name) => {
      const all = members.get(name) ?? [];
      const done = all.filter(labelOf).length;
      const amount = guesses ? `${number(done)} + ${number(all.length - done)}` : number(done);
      const pressed = view.className === name;
      return filterButton(classes.nameOf(name), amount, pressed, { filter: "all", className: pressed ? null : name });
    }),
  );
  if (!classes.all().length) $("class-filters").append(element("p", {}, "None yet"));
}

function hint() {
  const back = button("Show all figures", showEverything);
  if (!grid.listed()) return ["No figure matches.", back];
  if (view.overview) return ["These are the surest figures of each class. Show all of a class to check and correct it."];
  if (view.picks)
    return ["Shift+click the last figure that fits, untick any that don't, then choose a class below.", back];
  if (page.sample) return ["Label every figure, in this order. Enter confirms an earlier label."];
  if (view.filter === "test" && figures.some((figure) => figure.test && figure.guess)) {
    const flip = () => changeView({ testGuesses: !view.testGuesses });
    return [
      "Test labels that follow the model's guesses make it look better than it is.",
      button(view.testGuesses ? "Hide the guesses" : "Show the guesses anyway", flip),
    ];
  }
  if (searchTerms().length) {
    const next = similar.available ? " Tick good examples, then ask for more like these." : "";
    return [`${count(grid.listed(), "figure")} found.${next}`, back];
  }
  if (figures.some(guessOf)) return ["Select figures. Enter confirms the dashed guess; a class key below corrects it."];
  if (!similar.available) return ["Select figures, then choose a class below."];
  return ["Select a cluster or a few figures, then a class below. Or search, and ask for more like your picks."];
}

function paintActions() {
  const selected = grid.selected();
  $("selected").textContent = `${number(selected.length)} selected`;
  $("class-buttons").replaceChildren(
    ...classes
      .keyed()
      .map(([name, key]) =>
        element(
          "button",
          { className: "clip", title: classes.titleOf(name), onclick: () => label(name) },
          key && element("kbd", {}, key.toUpperCase()),
          classes.nameOf(name),
        ),
      ),
  );
  for (const control of document.querySelectorAll("footer button")) control.disabled = !selected.length;
  $("new-class").disabled = false;
  $("more").disabled = !examples().length;
  $("confirm").disabled = !selected.some(classOf);
  $("clear").disabled = !selected.some(labelOf);
}

/** Repaint all that depends on the labels or the selection. */
function refresh() {
  const unsaved = work.unsaved();
  const [advice, ...buttons] = hint();
  $("hint").replaceChildren(element("span", {}, advice), ...buttons);
  $("progress").textContent = `${number(figures.filter(isDone).length)} of ${number(figures.length)} labelled`;
  $("save").textContent = `Save labels.csv${unsaved ? ` (${number(unsaved)} unsaved)` : ""}`;
  $("undo").disabled = !work.can("undo");
  $("redo").disabled = !work.can("redo");
  paintFilters();
  paintActions();
  paintDetails(grid.current());
  grid.paint();
  if ($("zoom").open) zoom(grid.current());
}
