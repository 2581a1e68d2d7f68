// The current figure at the side, with its caption and parent figure, and enlarged.
"use strict";

/** An image of a figure or parent: its thumbnail at once, then the file itself if the browser can reach it. */
function sharpImage({ picture, original }, properties = {}) {
  const image = element("img", { src: picture, alt: "", ...properties });
  if (original) element("img", { onload: () => (image.src = original), src: original });
  return image;
}

function zoom(target) {
  if (!target?.picture) return;
  $("zoom").replaceChildren(sharpImage(target), "row" in target ? chipOf(target) : "");
  if (!$("zoom").open) $("zoom").showModal();
}

function highlighted(text) {
  const terms = searchTerms().map((term) => term.source);
  if (!terms.length) return [text];
  return text
    .split(new RegExp(`(${terms.join("|")})`, "i"))
    .map((part, i) => (i % 2 ? element("mark", {}, part) : part));
}

function parentView(figure) {
  const parent = page.parents[figure.parent];
  const frame = element(
    "div",
    { className: "parent", onclick: () => zoom(parent) },
    element("img", { src: parent.picture, alt: "" }),
  );
  if (figure.box) {
    const [left, top, right, bottom] = figure.box.map((share) => share * 100);
    frame.appendChild(element("div")).style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  }
  return frame;
}

let detailed;
function paintDetails(figure) {
  if (figure !== detailed) $("details").scrollTop = 0;
  detailed = figure;
  if (!figure) {
    $("details").replaceChildren(
      element("p", { className: "faint" }, "Click a figure to see it larger, with its caption."),
    );
    return;
  }
  const DOUBTS = {
    unfamiliar: " It is unlike the figures that the model was trained on.",
    disputed: " Enter keeps the label.",
  };
  const sureness = figure.confidence === null ? "" : ` (${percent(figure.confidence)})`;
  const guess = `The model says ${classes.titleOf(figure.guess)}${sureness}`;
  const part = (title, body) => (body ? [element("h2", {}, title), body] : []);
  $("details").replaceChildren(
    figure.picture ? sharpImage(figure, { onclick: () => zoom(figure) }) : "",
    labelOf(figure) && element("p", {}, element("span", { className: "chip label" }, classes.titleOf(labelOf(figure)))),
    guessOf(figure) && element("p", {}, `${guess}.${DOUBTS[doubtOf(figure)] ?? ""}`),
    figure.badCut ? element("p", {}, "It is probably a fragment, or still several kinds of panel.") : "",
    ...part("Parent figure", figure.parent !== null && parentView(figure)),
    ...part("Caption", captionOf(figure) && element("p", { id: "caption" }, ...highlighted(captionOf(figure)))),
    ...part("Source", element("p", { className: "faint" }, figure.source, figure.source && element("br"), figure.name)),
  );
}
