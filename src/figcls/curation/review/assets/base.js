// The page's data, as page.py wrote it, and the few helpers that every other script uses.
"use strict";

const $ = (id) => document.getElementById(id);
const page = JSON.parse($("data").textContent);
const figures = page.figures;
// A figure's caption, letter, subcaption, article, source and licence are held once for all that share them.
for (const figure of figures) page.textNames.forEach((name, i) => (figure[name] = page.texts[figure.texts[i]]));
const figureInRow = new Map(figures.map((figure) => [figure.row, figure]));

/** Make an element. Strings become text nodes, so nothing that a user wrote is ever parsed as HTML. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** The same for SVG, whose elements take attributes. */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

const tableRow = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

/** A table of the first `items`, each with the cells that `cellsOf` gives. */
function shortTable(headings, items, cellsOf) {
  const MOST = 200;
  const rows = items.slice(0, MOST).map((item) => tableRow("td", ...cellsOf(item)));
  const rest = items.length > MOST && tableRow("td", `and ${number(items.length - MOST)} more`);
  return element("table", {}, tableRow("th", ...headings), ...rows, rest);
}

const button = (text, onclick) => element("button", { onclick }, text);
const number = (n) => n.toLocaleString("en");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => (share === null ? "" : `${Math.floor(share * 100 + 1e-9)}%`);
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;

/** Text as it is compared: without case, accents or runs of spaces. */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();

function fromBase64(encoded) {
  const text = atob(encoded);
  return new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

let toastTimer;
function toast(text) {
  $("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("toast").replaceChildren(), 4000);
}

/** Show a bar above the figures until it is closed. It replaces an earlier one of the same name. */
function notice(name, text, { warning = false, buttons = [] } = {}) {
  const close = () => $(`notice-${name}`)?.remove();
  close();
  const bar = element("div", { id: `notice-${name}`, className: warning ? "notice warning" : "notice" });
  bar.append(element("span", {}, text), ...buttons, element("button", { onclick: close, ariaLabel: "Close" }, "×"));
  $("notices").append(bar);
}

/** Ask in a dialog. `choices` maps each button's text to what it then does; the first is the default. */
function ask(title, body, choices) {
  const dialog = $("question");
  const buttons = Object.entries(choices).map(([text, action]) => button(text, () => (dialog.close(), action?.())));
  Object.assign(buttons[0], { className: "primary", autofocus: true });
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("div").replaceChildren(body);
  dialog.querySelector(".buttons").replaceChildren(...buttons);
  dialog.showModal();
}
