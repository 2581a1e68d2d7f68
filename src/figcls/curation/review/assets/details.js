// The current figure at the side, with its caption, parent figure and source, and enlarged.
"use strict";

const panelsOf = (parent) => figures.filter((figure) => figure.parent === parent && figure.box);
const letterOf = (figure) => (work.isDrawn(figure.row) ? (work.answerOf(figure.row).letter ?? "") : figure.letter);

/** A box of her own has the sub-caption that its letter has in the file. */
function subcaptionOf(figure) {
  if (!work.isDrawn(figure.row)) return figure.subcaption;
  const isNamesake = (one) => !work.isDrawn(one.row) && one.letter && one.letter === letterOf(figure);
  return panelsOf(figure.parent).find(isNamesake)?.subcaption ?? "";
}

/** The whole figure, faded but for this panel. */
function parentView(figure) {
  const parent = page.parents[figure.parent];
  const [width, height] = parent.size;
  const [x0, y0, x1, y1] = figure.box ?? [0, 0, width, height];
  return shape(
    "svg",
    { class: "picture parent", viewBox: `0 0 ${width} ${height}` },
    parentImage(parent),
    shape("path", { d: `M0 0H${width}V${height}H0Z M${x0} ${y0}H${x1}V${y1}H${x0}Z` }),
    figure.box && shape("rect", rectangle(figure.box)),
  );
}

const zoom = (() => {
  const dialog = $("zoom");
  let part;

  function paint() {
    const figure = selection.current();
    if (!figure) return dialog.close();
    const picture = part === "parent" && figure.parent ? parentView(figure) : pictureOf(figure, true);
    const note = element("span", { className: "faint" }, "A class key labels this figure alone.");
    dialog.replaceChildren(picture, element("p", {}, chipOf(figure), note));
  }

  return {
    isOpen: () => dialog.open,
    close: () => dialog.close(),
    paint: () => dialog.open && paint(),
    /** Enlarge the current "figure", or its "parent". */
    open(wanted) {
      if (!selection.current()) return;
      part = wanted;
      paint();
      if (!dialog.open) dialog.showModal();
    },
  };
})();

function highlighted(text) {
  const terms = searchTerms().map((term) => term.source);
  if (!terms.length) return [text];
  return text
    .split(new RegExp(`(${terms.join("|")})`, "i"))
    .map((part, i) => (i % 2 ? element("mark", {}, part) : part));
}

function verdicts(figure) {
  const DOUBTS = {
    unfamiliar: " It is unlike the figures that the model was trained on.",
    disputed: " Enter keeps the label.",
  };
  const sureness = figure.confidence === null ? "" : ` (${percent(figure.confidence)})`;
  const guess = `The model says ${classes.nameOf(figure.guess)}${sureness}.${DOUBTS[doubtOf(figure)] ?? ""}`;
  return [
    labelOf(figure) && element("span", { className: "chip label" }, classes.titleOf(labelOf(figure))),
    isAside(figure) && "It is set aside: it is not trained on, scored or exported.",
    guessOf(figure) && guess,
    FILTERS.badCut.test(figure) && "It is probably a fragment, or still several kinds of panel.",
  ].flatMap((text) => (text ? [element("p", {}, text)] : []));
}

let detailed;
function paintDetails(figure) {
  if (figure !== detailed) $("details").scrollTop = 0;
  detailed = figure;
  if (!figure) {
    const advice = "Click a figure to see it larger, with its caption and source.";
    return $("details").replaceChildren(element("p", { className: "faint" }, advice));
  }
  const part = (title, body, control) => (body ? [element("h2", {}, title, control), body] : []);
  const text = (id, words) => words && element("p", { id }, ...highlighted(words));
  const enlarging = (picture, wanted) => Object.assign(picture, { onclick: () => zoom.open(wanted) });
  const lines = [figure.article, figure.source, hasLicences && `Licence: ${licenceOf(figure)}`].filter(Boolean);
  const source = [...lines.map((line) => element("p", {}, line)), element("p", { className: "faint" }, figure.name)];
  const [letter, subcaption] = [letterOf(figure), subcaptionOf(figure)];
  const onlyArticle = () => changeView({ ...UNFILTERED, article: figure.article });
  $("details").replaceChildren(
    figure.picture || figure.box ? enlarging(pictureOf(figure, true), "figure") : "",
    ...verdicts(figure),
    ...part(
      letter ? `Panel ${letter} in its figure` : "In its figure",
      figure.parent && enlarging(parentView(figure), "parent"),
      !page.sample && button("Edit boxes…", () => boxes.open(figure)),
    ),
    ...part(letter ? `Caption of panel ${letter}` : "Caption of the panel", text("subcaption", subcaption)),
    ...part("Source", element("div", { id: "source" }, ...source), figure.article && button("Its figures", onlyArticle)),
    ...part(subcaption ? "Whole caption" : "Caption", text("caption", figure.caption)),
  );
}
