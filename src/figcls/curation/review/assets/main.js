// Bind the buttons and keys, and open the page.
"use strict";

const BUTTONS = {
  confirm: confirmShown,
  other: () => label(classes.other()),
  "new-class": naming.ask,
  clear: clearLabels,
  aside: toggleAside,
  untick: selection.clear,
  more: () => findMore(examples()),
  undo: () => step("undo"),
  redo: () => step("redo"),
  save: () => save(),
  "show-help": () => $("help").showModal(),
  "by-class": () => changeView({ byLook: false }),
  "by-look": () => changeView({ byLook: true }),
  zoom: zoom.close,
};

const KEYS = {
  enter: confirmShown,
  o: BUTTONS.other,
  n: naming.ask,
  delete: clearLabels,
  backspace: clearLabels,
  "-": toggleAside,
  ".": () => boxes.open(selection.current()),
  m: BUTTONS.more,
  u: BUTTONS.undo,
  g: selection.tickSection,
  "?": BUTTONS["show-help"],
  "/": () => $("search").select(),
  " ": () => (zoom.isOpen() ? zoom.close() : zoom.open("figure")),
  escape: () => (zoom.isOpen() ? zoom.close() : selection.chosen().length ? selection.clear() : showEverything()),
  arrowleft: (event) => selection.move(-1, 0, event.shiftKey),
  arrowright: (event) => selection.move(1, 0, event.shiftKey),
  arrowup: (event) => selection.move(0, -1, event.shiftKey),
  arrowdown: (event) => selection.move(0, 1, event.shiftKey),
  "ctrl+a": selection.tickAll,
  "ctrl+s": BUTTONS.save,
  "ctrl+y": BUTTONS.redo,
  "ctrl+z": (event) => step(event.shiftKey ? "redo" : "undo"),
};

const focusGrid = () => $("grid").focus();
const FIELD_KEYS = { enter: focusGrid, escape: focusGrid, "ctrl+s": BUTTONS.save };
const SEARCH_KEYS = { ...FIELD_KEYS, arrowdown: () => (focusGrid(), selection.move(1, 0)) };

/** An Enter that closes a dialog or presses a button often comes twice, and the second must not confirm a guess. */
const ECHO = 1500; // milliseconds
let enterElsewhere = -Infinity;

function commandFor(event) {
  const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.key.toLowerCase()}`;
  const inDialog = document.querySelector("dialog[open]:not(#zoom)");
  const onControl = event.target.matches("button, input, select");
  const isEcho = key === "enter" && event.timeStamp - enterElsewhere < ECHO;
  enterElsewhere = key === "enter" && (inDialog || onControl || isEcho) ? event.timeStamp : -Infinity;

  if (document.body.inert || event.altKey || event.isComposing || inDialog) return undefined;
  if (event.target.matches("input, select")) return (event.target === $("search") ? SEARCH_KEYS : FIELD_KEYS)[key];
  if (onControl && (key === "enter" || key === " ")) return undefined;
  if (isEcho) return undefined;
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

/** The second half of a double click on a button would act on the next figure, or on what lay under a dialog. */
let clickedButton = false;
function dropRepeatedClick(event) {
  if (event.detail === 1) enterElsewhere = -Infinity;
  if (event.detail < 2) clickedButton = Boolean(event.target.closest("button:not(#undo, #redo)"));
  else if (clickedButton) {
    event.stopPropagation();
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) focusGrid();
  }
}
for (const type of ["click", "dblclick"]) document.addEventListener(type, dropRepeatedClick, { capture: true });

for (const [id, command] of Object.entries(BUTTONS)) $(id).onclick = () => command();
// A clicked button that kept the focus would take the next Enter for itself.
document.addEventListener("click", (event) => event.detail && event.target.closest("button") && focusGrid());
for (const dialog of document.querySelectorAll("dialog"))
  dialog.onclose = () => {
    if (document.activeElement.matches("body, button")) focusGrid();
    paintSelection();
  };
$("more").hidden = !similar.available;
setUpFilters();

window.addEventListener("beforeunload", (event) => work.atRisk() && event.preventDefault());

function followOtherTab(event) {
  if (event.key !== page.storage) return;
  if (work.follow()) return refresh();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  $("question").onclose = () => location.reload();
  ask("This page has been replaced", element("p", {}, "A newer one is open in another tab, with your work."), {
    Reload: null,
  });
}

function announceHidden() {
  const causes = () => shortTable(["Row", "Why"], page.hidden, (cells) => cells);
  const why = button("Why?", () => ask("Rows that are not shown", causes(), { Close: null }));
  notice("hidden", `Saved but not shown: ${count(page.hidden.length, "row")}.`, { buttons: [why] });
}

// Chromium now and then gives a file that asks for its storage too early an empty one, whose contents are lost. An
// answer to any other question shows that the browser has taken the page in. Until then, nothing can be labelled.
Promise.allSettled([navigator.locks?.query()]).then(() => {
  window.addEventListener("storage", followOtherTab); // Listening counts as asking.
  const settled = work.open();
  if (page.notes.length) notice("notes", page.notes.join(" "));
  if (page.hidden.length) announceHidden();
  earlier.announce(settled);
  changeView({ overview: page.overview });
  document.body.inert = false;
  focusGrid();
});
