// Tell the person what became of her work from the page that this one replaced, and let her decide where it conflicts.
"use strict";

const earlier = (() => {
  let held = [];

  /** What she has answered since the page opened is newer than either. */
  const undecided = () => held.filter(({ row }) => !work.edited(row));
  const words = ({ label, test, skip }) =>
    `${classes.nameOf(label) || "no label"}${skip ? ", set aside" : ""}${test ? " (test split)" : ""}`;

  function compare(then) {
    const decide = (action) => () => {
      action(undecided());
      held = [];
      $("notice-held")?.remove();
      refresh();
      then?.();
    };
    const table = shortTable(["Figure", "In the file", "Yours"], undecided(), ({ row, answer }) => [
      figureInRow.has(row) ? pictureOf(figureInRow.get(row)) : `row ${row + 1}, not shown here`,
      work.isDrawn(row) ? "no such box" : words(work.inFile(row)),
      words(answer),
    ]);
    ask("Your earlier answers, and the file's", table, {
      "Decide later": null,
      "Keep the file's": decide((changes) => work.decline(changes.map(({ row }) => page.keys[row]))),
      "Use mine": decide(work.apply),
    });
  }

  function announce({ carried, held: conflicts }) {
    held = conflicts;
    const drop = () => {
      work.apply(carried.map((row) => ({ row, answer: work.inFile(row) })));
      $("notice-carried").remove();
      changeView({ overview: view.overview });
    };
    if (carried.length) {
      const text = `Kept ${count(carried.length, "answer")} from an earlier page that ${page.name} does not have.`;
      notice("carried", text, { buttons: [button("Drop them", drop)] });
    }
    if (held.length) {
      const text = `${page.name} differs from ${count(held.length, "answer")} that you gave in an earlier page.`;
      notice("held", text, { warning: true, buttons: [button("Compare…", () => compare())] });
    }
  }

  return { announce, undecided, compare };
})();
