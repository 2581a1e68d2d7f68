// The grid of thumbnails and the selection in it. Only the cards near the window exist as elements.
//
// Labelling repaints cards but never moves them: the sections change only when `show` is called.
"use strict";

function chipOf(figure) {
  const label = labelOf(figure);
  const chip = (kind, text, aside) =>
    element("span", { className: `chip ${kind}`, title: text }, element("span", { className: "clip" }, text), aside);
  if (isDone(figure)) return chip("label", `✓ ${classes.nameOf(label)}`);
  if (label) return chip("guess", `${classes.nameOf(label)}? `, "earlier");
  if (guessOf(figure)) return chip("guess", `${classes.nameOf(figure.guess)}? `, percent(figure.confidence));
  return chip("", "no label");
}

const grid = (() => {
  const CARD = 150,
    CHIP = 20,
    HEADING = 46,
    GAP = 10,
    MARGIN = 14,
    BEYOND = 300; // pixels
  const box = $("grid");
  const drawn = new Map(); // figure or section -> its element
  const selection = new Set();
  let sections = [],
    order = [],
    lines = [],
    places = new Map(),
    width = CARD;
  let current = null,
    anchor = null;

  const room = () => box.clientWidth - 2 * MARGIN + GAP;
  const cardsInLine = () => Math.max(1, Math.floor(room() / (CARD + GAP)));

  function layOut() {
    const columns = cardsInLine();
    width = Math.floor(room() / columns) - GAP;
    lines = [];
    places = new Map();
    let top = 0;
    for (const section of sections) {
      lines.push({ top, section, figures: [] });
      top += HEADING;
      for (let start = 0; start < section.figures.length; start += columns) {
        const row = section.figures.slice(start, start + columns);
        row.forEach((figure, column) => places.set(figure, { line: lines.length, column }));
        lines.push({ top, figures: row });
        top += CARD + CHIP + GAP;
      }
    }
    $("canvas").style.height = `${top + 4 * MARGIN}px`;
    paint();
  }

  /** What "select all" takes: labelled figures are spared, unless there are no others. */
  function bulkOf(section) {
    const open = section.figures.filter((figure) => !isDone(figure));
    return open.length ? open : section.figures;
  }

  function paintHeading(section, heading = element("div", { className: section.doubt ? "heading doubt" : "heading" })) {
    const bulk = bulkOf(section);
    const text = bulk.length < section.figures.length ? `Select the ${number(bulk.length)} not labelled` : "Select all";
    heading.replaceChildren(
      element("h2", { className: "clip" }, section.title),
      element(
        "span",
        { className: "clip" },
        [number(section.total ?? section.figures.length), section.note].filter(Boolean).join(" · "),
      ),
    );
    if (section.opens) heading.append(button("Show all", () => changeView({ className: section.opens })));
    else if (!section.ranked) heading.append(button(text, () => select(bulk)));
    if (section.examples && similar.available) heading.append(button("Find more", () => findMore(section.figures)));
    return heading;
  }

  function newCard(figure) {
    const picture = figure.picture
      ? element("img", { className: "picture", src: figure.picture, alt: figure.name, draggable: false })
      : element("p", { className: "picture" }, captionOf(figure) || figure.name);
    const card = element("div", { className: "card", role: "option" }, picture, element("span", { className: "tick" }));
    card.dataset.row = figure.row;
    card.onclick = (event) => {
      if (event.shiftKey) extendTo(figure, event.ctrlKey || event.metaKey);
      else if (event.ctrlKey || event.metaKey || event.target.matches(".tick")) toggle(figure);
      else select([figure]);
    };
    card.ondblclick = (event) => event.target.matches(".tick") || zoom(figure);
    return card;
  }

  function paintCard(figure, card = newCard(figure)) {
    const doubt = doubtOf(figure);
    card.ariaSelected = selection.has(figure);
    card.classList.toggle("current", figure === current && selection.size !== 1);
    card.classList.toggle("labelled", isDone(figure));
    for (const old of card.querySelectorAll(".chip, .flag")) old.remove();
    card.append(chipOf(figure));
    if (doubt)
      card.append(element("span", { className: "flag clip" }, doubt === "disputed" ? `model: ${figure.guess}` : doubt));
    return card;
  }

  /** Bring the elements in line with the window. Scrolling only adds and removes; `paint` also refreshes the rest. */
  function draw(refresh) {
    const from = box.scrollTop - BEYOND - CARD,
      to = box.scrollTop + box.clientHeight + BEYOND;
    const gone = new Set(drawn.keys());
    const place = (item, painter, style) => {
      if (gone.delete(item) && !refresh) return;
      const made = painter(item, drawn.get(item));
      for (const [name, pixels] of Object.entries(style)) made.style[name] = `${pixels}px`;
      if (!drawn.has(item)) $("canvas").append(made);
      drawn.set(item, made);
    };
    for (const { top, section, figures: row } of lines.filter((line) => line.top >= from && line.top <= to)) {
      if (section) place(section, paintHeading, { top, height: HEADING - 4 });
      row.forEach((figure, column) =>
        place(figure, paintCard, { top, left: MARGIN + column * (width + GAP), width, height: CARD + CHIP }),
      );
    }
    for (const item of gone) {
      drawn.get(item).remove();
      drawn.delete(item);
    }
  }
  const paint = () => draw(true);

  function show(newSections) {
    sections = newSections.filter((section) => section.figures.length);
    order = sections.flatMap((section) => section.figures);
    $("canvas").replaceChildren();
    drawn.clear();
    box.scrollTop = 0;
    layOut();
    // A key must never label a figure that is no longer listed.
    select([]);
    current = anchor = null;
  }

  function reveal(figure) {
    const { top } = lines[places.get(figure).line];
    box.scrollTop = Math.min(Math.max(box.scrollTop, top + CARD + CHIP + 4 * MARGIN - box.clientHeight), top - HEADING);
  }

  function select(chosen, cursor = chosen[0]) {
    selection.clear();
    for (const figure of chosen) if (places.has(figure)) selection.add(figure);
    if (places.has(cursor)) current = anchor = cursor;
    refresh();
  }

  function toggle(figure) {
    if (!selection.delete(figure)) selection.add(figure);
    current = anchor = figure;
    refresh();
  }

  function extendTo(figure, keep) {
    const [first, last] = [order.indexOf(anchor ?? figure), order.indexOf(figure)].sort((a, b) => a - b);
    if (!keep) selection.clear();
    for (const between of order.slice(first, last + 1)) selection.add(between);
    anchor ??= figure;
    current = figure;
    refresh();
  }

  function neighbour(across, down) {
    if (!current) return order[0];
    if (across) return order[order.indexOf(current) + across] ?? current;
    const { line, column } = places.get(current);
    const row = lines[line + down * (lines[line + down]?.section ? 2 : 1)]?.figures;
    return row ? row[Math.min(column, row.length - 1)] : current;
  }

  function move(across, down, extend) {
    const figure = neighbour(across, down);
    if (!figure) return;
    reveal(figure);
    if (extend) extendTo(figure);
    else select([figure]);
  }

  /** After one figure is labelled the next is selected. After several, none is, so a stray key does no harm. */
  function advance() {
    const last = order.findLast((figure) => selection.has(figure));
    const next = selection.size === 1 && order[order.indexOf(last) + 1];
    if (next) reveal(next);
    select(next ? [next] : [], next || last);
  }

  box.addEventListener("scroll", () => draw(false));
  new ResizeObserver(layOut).observe(box);

  return {
    cardsInLine,
    show,
    paint,
    select,
    move,
    advance,
    selected: () => [...selection],
    current: () => current,
    after: (figure) => order[order.indexOf(figure) + 1],
    scrollTo: (figure) => (box.scrollTop = lines[places.get(figure).line].top - HEADING),
    listed: () => order.length,
    selectAll: () => select(order),
    selectSection() {
      const section = sections.find((candidate) => candidate.figures.includes(current ?? order[0]));
      if (section && !section.ranked) select(bulkOf(section));
    },
    goTo(chosen) {
      const first = chosen.find((figure) => places.has(figure));
      if (first) reveal(first);
      select(chosen, first);
    },
  };
})();
