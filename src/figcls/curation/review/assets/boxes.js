// The dialog in which the panels of one figure are moved, split, merged, drawn and removed.
//
// No row's box is ever changed. The row is set aside and the new box becomes a new row, so that no guess or cached
// feature of the old picture can stand for the new one.
"use strict";

const boxes = (() => {
  const LEAST = 4; // pixels of the parent
  const GRIP = 9; // pixels of the screen
  const HINTS = {
    move: "Drag a box to move it, or its edge to resize it. Shift+click a second box to merge the two.",
    draw: "Drag from one corner of the new panel to the other.",
    across: "Click in a box where it should be cut into left and right.",
    down: "Click in a box where it should be cut into top and bottom.",
  };
  const canvas = $("box-canvas");
  /** A draft is {box, letter} and, if it is a row's box or was moved from one, that `figure`. */
  let drafts, chosen, opened, parent, mode, drag;

  const area = ([x0, y0, x1, y1]) => Math.max(x1 - x0, 0) * Math.max(y1 - y0, 0);
  const overlap = (a, b) => area(a.map((side, i) => (i < 2 ? Math.max : Math.min)(side, b[i])));
  const isUsable = ([x0, y0, x1, y1]) => x1 - x0 >= LEAST && y1 - y0 >= LEAST;
  const isUnchanged = (draft) => `${draft.figure?.box}` === `${draft.box}`;
  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
  const scale = () => canvas.getScreenCTM().a;
  const livePanels = () => panelsOf(opened.parent).filter((figure) => !isAside(figure));

  /** A moved box keeps its label while it is mostly the same picture. */
  function labelFor({ figure, box }) {
    const shared = figure ? overlap(figure.box, box) : 0;
    return shared && 2 * shared > area(figure.box) + area(box) - shared ? labelOf(figure) : "";
  }

  function paint() {
    const size = 14 / scale();
    const outline = (draft) => {
      const [x0, y0, x1, y1] = draft.box;
      const name = [draft.letter, classes.nameOf(labelFor(draft))].filter(Boolean).join(" ");
      const corners = chosen.includes(draft) ? [x0, x1].flatMap((cx) => [y0, y1].map((cy) => ({ cx, cy }))) : [];
      return shape(
        "g",
        { class: chosen.includes(draft) ? "chosen" : "" },
        shape("rect", rectangle(draft.box)),
        shape("text", { x: x0 + size / 2, y: y1 - size / 2, "font-size": size }, name),
        ...corners.map((corner) => shape("circle", { ...corner, r: size / 3 })),
      );
    };
    canvas.lastChild.replaceChildren(...drafts.map(outline));
    canvas.dataset.mode = mode;
    $("box-hint").textContent = HINTS[mode];
    for (const control of document.querySelectorAll("button[data-mode]"))
      control.ariaPressed = control.dataset.mode === mode;
    $("merge-boxes").disabled = chosen.length < 2;
    $("remove-box").disabled = !chosen.length;
    $("box-letter").disabled = chosen.length !== 1 || isUnchanged(chosen[0]);
    $("box-letter").value = chosen.length === 1 ? chosen[0].letter : "";
  }

  /** Put `successors` in place of some drafts, and choose them. */
  function exchange(old, successors) {
    drafts = [...drafts.filter((draft) => !old.includes(draft)), ...successors];
    [chosen, mode] = [successors, "move"];
    paint();
  }

  function pointOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM().inverse());
    return [x, y].map((value, axis) => clamp(Math.round(value), 0, parent.size[axis]));
  }

  /** The smallest box at a point. The edge of a chosen box goes first, since neighbours often share one. */
  function draftAt(point) {
    const isNear = ({ box }, reach) => point.every((at, axis) => at >= box[axis] - reach && at <= box[axis + 2] + reach);
    const reach = GRIP / scale();
    const bySize = [...drafts].sort((a, b) => area(a.box) - area(b.box));
    return (
      chosen.find((draft) => mode === "move" && isNear(draft, reach) && !isNear(draft, -reach)) ??
      bySize.find((draft) => isNear(draft, 0)) ??
      bySize.find((draft) => isNear(draft, reach))
    );
  }

  function split(draft, axis, at) {
    const halves = [draft.box.with(axis + 2, at), draft.box.with(axis, at)];
    if (!halves.every(isUsable)) return;
    exchange(
      [draft],
      halves.map((box) => ({ box, letter: draft.letter })),
    );
  }

  function merge() {
    const box = [0, 1, 2, 3].map((i) => (i < 2 ? Math.min : Math.max)(...chosen.map((draft) => draft.box[i])));
    const letters = new Set(chosen.map((draft) => draft.letter).filter(Boolean));
    exchange(chosen, [{ box, letter: letters.size === 1 ? [...letters][0] : "" }]);
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    const start = pointOf(event);
    const draft = mode === "draw" ? undefined : draftAt(start);
    if (mode === "across" || mode === "down") {
      const axis = mode === "across" ? 0 : 1;
      return draft && split(draft, axis, start[axis]);
    }
    if (draft && (event.shiftKey || event.ctrlKey || event.metaKey)) {
      chosen = chosen.includes(draft) ? chosen.filter((one) => one !== draft) : [...chosen, draft];
      return paint();
    }
    canvas.setPointerCapture(event.pointerId);
    if (draft) {
      const near = [0, 1, 2, 3].filter((side) => Math.abs(draft.box[side] - start[side % 2]) * scale() <= GRIP);
      drag = { draft, start, box: draft.box, sides: near.length ? near : [0, 1, 2, 3] };
      chosen = [draft];
    } else {
      drag = { draft: { box: [...start, ...start], letter: "" }, start, box: [...start, ...start], sides: [2, 3] };
      exchange([], [drag.draft]);
    }
    paint();
  };

  canvas.onpointermove = (event) => {
    if (!drag) return;
    const { draft, start, box, sides } = drag;
    let shift = pointOf(event).map((at, axis) => at - start[axis]);
    // A click with an unsteady hand changes nothing.
    if (!(drag.begun ||= Math.hypot(...shift) * scale() > 3)) return;
    if (sides.length === 4) shift = shift.map((by, axis) => clamp(by, -box[axis], parent.size[axis] - box[axis + 2]));
    const moved = box.map((side, i) => (sides.includes(i) ? clamp(side + shift[i % 2], 0, parent.size[i % 2]) : side));
    draft.box = moved.map((side, i) => (i < 2 ? Math.min : Math.max)(side, moved[(i + 2) % 4]));
    paint();
  };

  canvas.onlostpointercapture = () => {
    const { draft, box } = drag;
    drag = null;
    if (!isUsable(draft.box)) draft.box = box;
    if (!isUsable(draft.box) && !draft.figure) exchange([draft], []);
    else paint();
  };

  /** Make the drafts the figure's panels, as one step that can be undone. */
  function apply() {
    const changes = new Map();
    const stays = (figure) => drafts.some((draft) => draft.figure === figure && isUnchanged(draft));
    const old = [...livePanels(), ...(opened.box || isAside(opened) ? [] : [opened])];
    const fresh = drafts.filter((draft) => !isUnchanged(draft));
    for (const figure of old) if (!stays(figure) && (figure.box || fresh.length)) changes.set(figure.row, { skip: true });
    for (const draft of fresh) {
      const twin = panelsOf(opened.parent).find((figure) => `${figure.box}` === `${draft.box}`);
      const row = twin?.row ?? work.rowOfBox(opened.parent, draft.box);
      const own = work.isDrawn(row) ? { label: labelFor(draft), letter: draft.letter } : {};
      changes.set(row, { skip: false, ...own });
    }
    if (!changes.size) return;
    work.apply([...changes].map(([row, fields]) => work.change(row, fields)));
    const added = [...changes.keys()].map((row) => figureInRow.get(row)).filter((figure) => !isAside(figure));
    grid.insert(opened, added);
    selection.goTo(added);
    toast(`${count(added.length, "new panel")}; ${number(changes.size - added.length)} set aside. Press U to undo.`);
    refresh();
  }

  function open(figure) {
    if (!figure?.parent || page.sample) return;
    [opened, parent, mode] = [figure, page.parents[figure.parent], "move"];
    drafts = livePanels().map((one) => ({ figure: one, box: one.box, letter: letterOf(one) }));
    chosen = drafts.filter((draft) => draft.figure === figure);
    canvas.setAttribute("viewBox", `0 0 ${parent.size.join(" ")}`);
    canvas.replaceChildren(parentImage(parent), shape("g", {}));
    $("boxes").showModal();
    paint();
  }

  for (const control of document.querySelectorAll("button[data-mode]"))
    control.onclick = () => ((mode = control.dataset.mode), paint());
  $("merge-boxes").onclick = merge;
  $("remove-box").onclick = () => exchange(chosen, []);
  $("box-letter").oninput = () => ((chosen[0].letter = $("box-letter").value.trim()), paint());
  $("cancel-boxes").onclick = () => $("boxes").close();
  $("apply-boxes").onclick = () => ($("boxes").close(), apply());

  return { open };
})();
