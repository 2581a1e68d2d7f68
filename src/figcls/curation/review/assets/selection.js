// Which figures the next key or button applies to.
//
// Looking and ticking are apart. A click or an arrow key looks at one figure, the current one, and changes no tick.
// An action takes the enlarged figure if there is one, else the ticked figures, else the current one. Only the person
// ticks, so a figure that the page moved on to by itself is never labelled along with others.
"use strict";

const selection = (() => {
  const ticks = new Set();
  let current = null;
  /** Whether an action without ticks takes the current figure. After ticking, it is only a place in the grid. */
  let active = false;
  /** Where a range starts, which only the person sets, and the figures that the range has added so far. */
  let anchor = null,
    range = [];

  function update(figure, isActive, start = figure) {
    [current, active, anchor, range] = [figure, isActive, start, []];
    paintSelection();
  }

  /** A figure that is set aside is not swept up with others. */
  const mayBeSwept = (figure) => view.filter === "aside" || !isAside(figure);

  /** What "tick all" takes: labelled figures are spared, unless there are no others. */
  function bulkOf(members) {
    const open = members.filter((figure) => !isDone(figure));
    return open.length ? open : members.filter(mayBeSwept);
  }

  function tick(chosen, cursor = chosen[0]) {
    for (const figure of chosen) ticks.add(figure);
    update(cursor ?? current, false);
  }

  function toggle(figure) {
    if (!ticks.delete(figure)) ticks.add(figure);
    update(figure, false);
  }

  /** Ctrl+click, which as in a file manager goes on from a figure that she has just clicked. */
  function add(figure) {
    if (!ticks.size && active && anchor && anchor !== figure && grid.isInSight(anchor)) ticks.add(anchor);
    toggle(figure);
  }

  function extendTo(figure) {
    anchor ??= figure;
    for (const earlier of range) ticks.delete(earlier);
    range = grid.between(anchor, figure).filter((one) => mayBeSwept(one) && !ticks.has(one));
    for (const one of range) ticks.add(one);
    [current, active] = [figure, false];
    paintSelection();
  }

  function move(across, down, extend) {
    const from = current && (grid.isInSight(current) || zoom.isOpen()) ? current : null;
    const figure = grid.neighbour(from, across, down) ?? from;
    if (!figure) return;
    grid.reveal(figure);
    if (!extend || zoom.isOpen()) return update(figure, true);
    anchor ??= from;
    extendTo(figure);
  }

  function chosen() {
    if (zoom.isOpen()) return [current];
    return ticks.size ? [...ticks] : active ? [current] : [];
  }

  /** Once `done` are answered. After a single figure the next one is current; after ticks, a stray key does no harm. */
  function finish(done, advance) {
    const single = zoom.isOpen() || !ticks.size;
    for (const figure of done) ticks.delete(figure);
    const next = single && advance && grid.neighbour(current, 1, 0);
    if (next) grid.reveal(next);
    update(next || current, Boolean(next), null);
  }

  function clear(keepPlace = true) {
    ticks.clear();
    update(keepPlace ? current : null, false, null);
  }

  return {
    bulkOf,
    tick,
    toggle,
    add,
    extendTo,
    move,
    chosen,
    finish,
    clear,
    lookAt: (figure) => update(figure, true),
    current: () => current,
    ticked: () => ticks.size,
    isTicked: (figure) => ticks.has(figure),
    has: (figure) => (ticks.size ? ticks.has(figure) : active && figure === current),
    /** Whether the next action would take a figure that has been scrolled out of sight. */
    isBlind: () => !zoom.isOpen() && !ticks.size && active && !grid.isInSight(current),
    tickAll: () => view.picks || tick(bulkOf(grid.listed())),
    tickSection() {
      const section = grid.sectionOf(current && grid.isInSight(current) ? current : grid.neighbour());
      if (section && !section.ranked) tick(bulkOf(section.figures), current ?? undefined);
    },
    /** Show the first of `changed`, without ticking any. */
    goTo(changed) {
      const first = changed.find(grid.has);
      if (first) grid.reveal(first);
      update(first ?? current, Boolean(first) && changed.length === 1, null);
    },
  };
})();
