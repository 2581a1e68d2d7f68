// The bars above and below the grid: the counts, the hint and the class buttons.
"use strict";

const hasGuesses = !page.sample && page.guessed.length > 0;

function hint() {
  const back = button(view.picks ? "Show all figures" : "Clear the filters", showEverything);
  const listed = grid.listed().length;
  if (!listed) return ["No figure matches.", back];
  if (view.overview) return ["These are the surest figures of each class. Show all of a class to check and correct it."];
  if (view.picks)
    return ["Shift+click the last figure that fits, untick any that don't, then choose a class below.", back];
  if (page.sample) return sampleHint();
  if (view.filter === "aside") return ["To take figures back, choose them and press the minus key.", back];
  if (view.filter === "test" && figures.some((figure) => figure.test && figure.guess)) {
    const flip = () => changeView({ testGuesses: !view.testGuesses });
    return [
      "Test labels that follow the model's guesses make it look better than it is.",
      button(view.testGuesses ? "Hide the guesses" : "Show the guesses anyway", flip),
    ];
  }
  let advice = "Click a figure or tick several, then choose a class below.";
  if (hasGuesses) advice = "Click a figure or tick several. Enter confirms the dashed guess; a class below corrects it.";
  else if (similar.available && view.query) advice = "Tick good examples, then ask for more like these.";
  else if (similar.available) advice = "Tick a cluster or a few figures, then choose a class below. Or search.";
  return isFiltered() ? [`${count(listed, "figure")} found. ${advice}`, back] : [advice];
}

function sampleHint() {
  if (figures.every(isDone)) return ["The sample is complete.", button("Show the accuracy", accuracy.show)];
  return ["Label every figure, in this order. The model's guesses are hidden, and its accuracy is shown at the end."];
}

function classButton([name, key]) {
  const properties = { className: "clip", title: classes.titleOf(name), onclick: () => label(name) };
  return element("button", properties, key && element("kbd", {}, key.toUpperCase()), classes.nameOf(name));
}

/** Repaint what depends on the selection. */
function paintSelection() {
  const chosen = selection.chosen();
  $("selected").textContent = selection.ticked() ? `${number(selection.ticked())} ticked` : `${chosen.length} selected`;
  $("untick").hidden = !selection.ticked();
  for (const control of document.querySelectorAll("#actions button")) control.disabled = !chosen.length;
  $("new-class").disabled = false;
  $("more").disabled = !examples().length;
  $("confirm").disabled = !chosen.some(classOf);
  $("clear").disabled = !chosen.some(labelOf);
  $("aside").lastChild.textContent = chosen.length && chosen.every(isAside) ? "Take back" : "Set aside";
  paintDetails(selection.current());
  grid.paint();
  zoom.paint();
}

/** Repaint all that depends on the answers or the view. */
function refresh() {
  const unsaved = work.unsaved();
  const [advice, ...buttons] = hint();
  const kept = figures.filter((figure) => passes("all", figure));
  $("hint").replaceChildren(element("span", {}, advice), ...buttons);
  $("progress").textContent = `${number(kept.filter(isDone).length)} of ${number(kept.length)} labelled`;
  $("save").textContent = `Save labels.csv${unsaved ? ` (${count(unsaved, "change")})` : ""}`;
  $("undo").disabled = !work.can("undo");
  $("redo").disabled = !work.can("redo");
  $("class-buttons").replaceChildren(...classes.keyed().map(classButton));
  paintFilters();
  paintSelection();
}
