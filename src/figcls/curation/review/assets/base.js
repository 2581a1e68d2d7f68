// The page's data, as page.py wrote it, and the few helpers that every other script uses.
"use strict";

const $ = (id) => document.getElementById(id);
const page = JSON.parse($("data").textContent);
const figures = page.figures;
const figureInRow = new Map(figures.map((figure) => [figure.row, figure]));

/** Make an element. Strings become text nodes, so nothing that a user wrote is ever parsed as HTML. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const button = (text, onclick) => element("button", { onclick }, text);
const number = (n) => n.toLocaleString("en");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => (share === null ? "" : `${Math.floor(share * 100 + 1e-9)}%`);
const captionOf = (figure) => page.captions[figure.caption];

/** Text as it is compared: without case, accents or runs of spaces. */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();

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

/** Ask in a dialog. `choices` maps each button's text to what it does; the first is the default. */
function ask(title, body, choices) {
  const dialog = $("question");
  const buttons = Object.entries(choices).map(([text, action]) => button(text, action));
  Object.assign(buttons[0], { className: "primary", autofocus: true });
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("div").replaceChildren(body);
  dialog.querySelector(".buttons").replaceChildren(...buttons);
  dialog.showModal();
}
