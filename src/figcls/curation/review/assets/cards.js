// What one figure and one heading look like in the grid.
"use strict";

/** An image that shows its thumbnail at once, and then the file itself if the browser can reach it. */
function sharpen(image, attribute, { picture, original }) {
  image.setAttribute(attribute, picture);
  if (original) element("img", { onload: () => image.setAttribute(attribute, original), src: original });
  return image;
}

const rectangle = ([x, y, right, bottom]) => ({ x, y, width: right - x, height: bottom - y });
const parentImage = (parent) =>
  sharpen(shape("image", { ...rectangle([0, 0, ...parent.size]), preserveAspectRatio: "none" }), "href", parent);

/** A figure's picture. A box of her own has no file, and is cut from its parent here. */
function pictureOf(figure, sharp = false) {
  if (work.isDrawn(figure.row)) {
    const box = rectangle(figure.box);
    const viewBox = Object.values(box).join(" ");
    const cut = shape("svg", { ...box, viewBox }, parentImage(page.parents[figure.parent]));
    return shape("svg", { class: "picture", viewBox }, cut);
  }
  if (!figure.picture) return element("p", { className: "picture" }, figure.caption || figure.name);
  const image = element("img", { className: "picture", alt: figure.name, draggable: false });
  return sharpen(image, "src", sharp ? figure : { picture: figure.picture });
}

function chipOf(figure) {
  const label = labelOf(figure);
  const chip = (kind, text, aside) =>
    element("span", { className: `chip ${kind}`, title: text }, element("span", { className: "clip" }, text), aside);
  if (isAside(figure)) return chip("", isGone(figure) ? "removed" : "set aside");
  if (isDone(figure)) return chip("label", `✓ ${classes.nameOf(label)}`);
  if (label) return chip("guess", `${classes.nameOf(label)}? `, "earlier");
  if (guessOf(figure)) return chip("guess", `${classes.nameOf(figure.guess)}? `, percent(figure.confidence));
  return chip("", "no label");
}

function newCard(figure) {
  const tick = element("span", { className: "tick", title: "Tick" });
  const card = element("div", { className: "card", role: "option" }, pictureOf(figure), tick);
  card.dataset.row = figure.row;
  card.onclick = (event) => {
    if (event.shiftKey) selection.extendTo(figure);
    else if (event.target === tick) selection.toggle(figure);
    else if (event.ctrlKey || event.metaKey) selection.add(figure);
    else selection.lookAt(figure);
  };
  card.ondblclick = (event) => event.target === tick || event.shiftKey || event.ctrlKey || zoom.open("figure");
  return card;
}

function paintCard(figure, card = newCard(figure)) {
  const doubt = doubtOf(figure);
  card.ariaSelected = selection.has(figure);
  card.classList.toggle("ticked", selection.isTicked(figure));
  card.classList.toggle("current", figure === selection.current());
  card.classList.toggle("labelled", isDone(figure) && !isAside(figure));
  card.classList.toggle("aside", isAside(figure));
  for (const old of card.querySelectorAll(".chip, .flag")) old.remove();
  card.append(chipOf(figure));
  const flag = doubt === "disputed" ? `model: ${classes.nameOf(figure.guess)}` : doubt;
  if (flag) card.append(element("span", { className: "flag clip" }, flag));
  return card;
}

function paintHeading(section, heading = element("div", { className: section.doubt ? "heading doubt" : "heading" })) {
  const bulk = selection.bulkOf(section.figures);
  const text = bulk.length < section.figures.length ? `Tick the ${number(bulk.length)} left` : "Tick all";
  const note = [number(section.total ?? section.figures.length), section.note].filter(Boolean).join(" · ");
  heading.replaceChildren(
    element("h2", { className: "clip" }, section.title),
    element("span", { className: "clip" }, note),
  );
  if (section.opens) heading.append(button("Show all", () => changeView({ className: section.opens })));
  else if (!section.ranked && bulk.length) heading.append(button(text, () => selection.tick(bulk)));
  if (section.examples && similar.available) heading.append(button("Find more", () => findMore(section.figures)));
  return heading;
}
