// Bind the buttons and keys, and open the page.
"use strict";

const BUTTONS = {
  confirm: confirmShown,
  other: () => label(classes.other()),
  "new-class": askClassName,
  clear: clearLabels,
  more: () => findMore(examples()),
  undo: () => step("undo"),
  redo: () => step("redo"),
  save: save,
  "show-help": () => $("help").showModal(),
  "by-class": () => changeView({ byLook: false }),
  "by-look": () => changeView({ byLook: true }),
  "cancel-naming": () => $("naming").close(),
  zoom: () => $("zoom").close(),
};

const KEYS = {
  enter: confirmShown,
  o: BUTTONS.other,
  n: askClassName,
  delete: clearLabels,
  backspace: clearLabels,
  m: BUTTONS.more,
  u: BUTTONS.undo,
  g: grid.selectSection,
  "?": BUTTONS["show-help"],
  "/": () => $("search").select(),
  " ": () => ($("zoom").open ? $("zoom").close() : zoom(grid.current())),
  escape: () => ($("zoom").open ? $("zoom").close() : grid.selected().length ? grid.select([]) : showEverything()),
  arrowleft: (event) => grid.move(-1, 0, event.shiftKey),
  arrowright: (event) => grid.move(1, 0, event.shiftKey),
  arrowup: (event) => grid.move(0, -1, event.shiftKey),
  arrowdown: (event) => grid.move(0, 1, event.shiftKey),
  "ctrl+a": grid.selectAll,
  "ctrl+s": save,
  "ctrl+y": BUTTONS.redo,
  "ctrl+z": (event) => step(event.shiftKey ? "redo" : "undo"),
};

function leaveSearch() {
  $("grid").focus();
  grid.move(1, 0);
}
const SEARCH_KEYS = { enter: leaveSearch, arrowdown: leaveSearch, escape: () => $("grid").focus(), "ctrl+s": save };

function commandFor(event) {
  const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.key.toLowerCase()}`;
  if (document.body.inert) return undefined;
  if (event.altKey || event.isComposing || document.querySelector("dialog[open]:not(#zoom)")) return undefined;
  if (event.target === $("search")) return SEARCH_KEYS[key];
  if (event.target.matches("button") && (key === "enter" || key === " ")) return undefined;
  const name = classes.keyed().find(([, classKey]) => classKey === key)?.[0];
  return name === undefined ? KEYS[key] : () => label(name);
}

document.addEventListener("keydown", (event) => {
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  // A key held down would confirm figures faster than anyone can look at them.
  if (!event.repeat || event.key.startsWith("Arrow")) command(event);
});

for (const [id, command] of Object.entries(BUTTONS)) $(id).onclick = () => command();
// A clicked button that kept the focus would take the next Enter for itself.
document.addEventListener("click", (event) => event.detail && event.target.closest("button") && $("grid").focus());
for (const dialog of document.querySelectorAll("dialog")) dialog.onclose = () => $("grid").focus();
$("naming").onsubmit = takeClassName;
$("search").oninput = () => changeView({ query: $("search").value });
$("more").hidden = $("arrangement").hidden = !similar.available;

window.addEventListener("beforeunload", (event) => work.atRisk() && event.preventDefault());
window.addEventListener("storage", (event) => {
  if (document.body.inert || event.key !== page.storage) return;
  if (work.follow()) return refresh();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  $("question").onclose = () => location.reload();
  ask("This page has been replaced", element("p", {}, "A newer one is open in another tab, with your work."), {
    Reload: null,
  });
});

// Chromium now and then gives a file that asks for its storage too early an empty one, whose contents are lost. An
// answer to any other question shows that the browser has taken the page in. Until then, nothing can be labelled.
Promise.allSettled([navigator.locks?.query()]).then(() => {
  const { carried, held } = work.open();
  document.body.inert = false;
  page.notes.forEach((note, index) => notice(`note-${index}`, note));
  if (carried) notice("carried", `Kept ${count(carried, "unsaved label")} from the page that this one replaced.`);
  if (held.length) offer(held);
  changeView({ overview: page.overview });
  $("grid").focus();
});
