// The grid of thumbnails. Only the cards near the window exist as elements.
//
// Labelling repaints cards but never moves them: the sections change only when `show` or `insert` is called.
"use strict";

const grid = (() => {
  const CARD = 150,
    CHIP = 32,
    HEADING = 46,
    GAP = 10,
    MARGIN = 14,
    BEYOND = 300; // pixels
  const box = $("grid");
  const drawn = new Map(); // figure or section -> its element
  let sections = [],
    order = [],
    lines = [],
    places = new Map(),
    columns = 0;

  const room = () => box.clientWidth - 2 * MARGIN + GAP;
  const cardsInLine = () => Math.max(1, Math.floor(room() / (CARD + GAP)));
  const topOf = (figure) => lines[places.get(figure).line].top;

  function layOut() {
    columns = cardsInLine();
    order = sections.flatMap((section) => section.figures);
    lines = [];
    places = new Map();
    let top = 0;
    for (const section of sections) {
      lines.push({ top, section, figures: [] });
      top += HEADING;
      for (let start = 0; start < section.figures.length; start += columns) {
        const row = section.figures.slice(start, start + columns);
        row.forEach((figure, column) => places.set(figure, { line: lines.length, column, index: places.size }));
        lines.push({ top, figures: row });
        top += CARD + CHIP + GAP;
      }
    }
    $("canvas").style.height = `${top + 4 * MARGIN}px`;
  }

  /** Bring the elements in line with the window. Scrolling only adds and removes; `refresh` also repaints the rest. */
  function draw(refresh) {
    const from = box.scrollTop - BEYOND - CARD,
      to = box.scrollTop + box.clientHeight + BEYOND,
      width = Math.floor(room() / columns) - GAP;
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

  function show(newSections) {
    sections = newSections.filter((section) => section.figures.length);
    $("canvas").replaceChildren();
    drawn.clear();
    box.scrollTop = 0;
    layOut();
  }

  const sectionOf = (figure) => sections.find((section) => section.figures.includes(figure));

  /** List `newcomers` behind `figure`. */
  function insert(figure, newcomers) {
    const { figures: members } = sectionOf(figure);
    members.splice(members.indexOf(figure) + 1, 0, ...newcomers.filter((one) => !places.has(one)));
    layOut();
  }

  function neighbour(figure, across, down) {
    if (!figure) return order.find(isInSight);
    const { line, column, index } = places.get(figure);
    if (across) return order[index + across];
    const row = lines[line + down * (lines[line + down]?.section ? 2 : 1)]?.figures;
    return row?.[Math.min(column, row.length - 1)];
  }

  /** Whether at least half of its card is in the window. */
  function isInSight(figure) {
    const middle = topOf(figure) + CARD / 2 - box.scrollTop;
    return middle >= 0 && middle <= box.clientHeight;
  }

  function reveal(figure) {
    const top = topOf(figure);
    box.scrollTop = Math.min(Math.max(box.scrollTop, top + CARD + CHIP + 4 * MARGIN - box.clientHeight), top - HEADING);
  }

  box.addEventListener("scroll", () => draw(false));
  new ResizeObserver(() => {
    if (cardsInLine() !== columns) layOut();
    draw(true);
  }).observe(box);

  return {
    cardsInLine,
    show,
    insert,
    sectionOf,
    neighbour,
    isInSight,
    reveal,
    paint: () => draw(true),
    listed: () => order,
    has: (figure) => places.has(figure),
    scrollTo: (figure) => (box.scrollTop = topOf(figure) - HEADING),
    /** The figures from one to another, both included. */
    between(one, another) {
      const [first, last] = [places.get(one).index, places.get(another).index].sort((a, b) => a - b);
      return order.slice(first, last + 1);
    },
  };
})();
