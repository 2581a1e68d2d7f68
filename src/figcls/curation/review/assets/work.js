// The person's work: her answers on top of the file's, and undo.
//
// An answer is {label, test, skip}. A box that she draws is a further row, which the file lacks. Such a row counts as
// set aside until she answers otherwise, so drawing a box and undoing that are changes of an answer like any other.
"use strict";

const work = (() => {
  const fileRows = page.keys.length;
  const [testRows, skipRows] = [new Set(page.testRows), new Set(page.skipRows)];
  const rowOfKey = new Map(page.keys.map((key, row) => [key, row]));
  const history = { undo: [], redo: [] };

  const isDrawn = (row) => row >= fileRows;
  const inFile = (row) => ({
    label: page.labels[row] ?? "",
    test: testRows.has(row),
    skip: skipRows.has(row) || isDrawn(row),
  });
  const same = (a, b) => a.label === b.label && a.test === b.test && a.skip === b.skip;
  const isBlank = (answer) => !answer.label && !answer.skip;
  const inForce = () => [...storage.edits].filter(([, edit]) => edit.version === page.version);
  const amend = (key, change) => storage.set(key, { ...storage.edits.get(key), ...change });
  let answers = page.keys.map((_, row) => inFile(row));
  let edited = new Set();

  /** The row of a box in a parent figure, which is added if there is none. `row_keys` in saved.py names it alike. */
  function rowOfBox(parent, box) {
    const key = `${parent}:${box}`;
    if (!rowOfKey.has(key)) {
      const row = page.keys.push(key) - 1;
      const sibling = [...figureInRow.values()].find((figure) => figure.parent === parent);
      const unknown = { picture: null, original: null, guess: "", confidence: null, doubt: "", badCut: false };
      const own = { row, box, sibling, name: `Your box ${box}`, content: page.parents[parent].content };
      const figure = { ...sibling, ...unknown, ...own, cluster: -1, test: false, words: undefined };
      rowOfKey.set(key, row);
      figureInRow.set(row, figure);
      if (!page.sample) figures.push(figure);
      answers[row] = inFile(row);
    }
    return rowOfKey.get(key);
  }

  function readStorage() {
    storage.read();
    for (const [key, edit] of storage.edits) {
      const [parent, box] = key.split(":");
      if (box && page.parents[parent]?.content === edit.content) rowOfBox(parent, box.split(",").map(Number));
    }
  }

  function takeAnswers() {
    answers = page.keys.map((_, row) => inFile(row));
    edited = new Set(inForce().map(([key]) => rowOfKey.get(key)));
    for (const row of edited) answers[row] = storage.edits.get(page.keys[row]).answer;
  }

  function put(row, answer) {
    const earlier = storage.edits.get(page.keys[row]);
    const content = figureInRow.get(row)?.content ?? earlier?.content ?? "";
    const filed = edited.has(row) ? earlier.filed : inFile(row);
    storage.set(page.keys[row], { answer, filed, content, version: page.version });
    answers[row] = answer;
    edited.add(row);
  }

  /** Settle the edits of earlier pages. Gives the rows that were carried over, and what the person must decide on. */
  function settle() {
    const earlier = [...storage.edits].flatMap(([key, edit]) => {
      const row = rowOfKey.get(key);
      const shown = figureInRow.get(row)?.content;
      const replaced = shown && edit.content && shown !== edit.content; // another picture now has this name
      return row === undefined || replaced || edit.version === page.version ? [] : [{ key, edit, row }];
    });
    // A file with none of her labels is from before them. In one that has some, a blank may be her own doing.
    const fileKnows = earlier.some(({ edit, row }) => edit.answer.label && same(edit.answer, inFile(row)));
    const [carried, held] = [[], []];
    for (const { key, edit, row } of earlier) {
      const file = inFile(row);
      const unsaved = !same(edit.answer, edit.filed);
      const lacking = (isBlank(file) || isDrawn(row)) && !isBlank(edit.answer) && !fileKnows && !edit.declined;
      if (same(edit.answer, file)) {
        amend(key, { filed: file, settled: true });
      } else if (lacking || (unsaved && same(edit.filed, file))) {
        const answer = { ...edit.answer, test: edit.answer.test || file.test };
        storage.set(key, { answer, filed: file, content: edit.content, version: page.version });
        carried.push(row);
      } else if (edit.settled) {
        if (!isBlank(file)) storage.edits.delete(key); // she has since changed it in the file
      } else if (edit.declined !== page.version) {
        held.push({ row, answer: { ...edit.answer, test: edit.answer.test || file.test } });
      }
    }
    return { carried, held };
  }

  function open() {
    readStorage();
    const settled = settle();
    takeAnswers();
    const used = new Set([...page.guessed, ...answers.map((answer) => answer.label).filter(Boolean)]);
    // An empty class is forgotten in the next round, but its key is kept for it.
    storage.classes = [...new Set([...used, ...(storage.version === page.version ? storage.classes : [])])];
    classes.assignKeys();
    storage.write();
    return settled;
  }

  const snapshot = (changes) => ({
    changes: changes.map(({ row }) => ({ row, answer: answers[row] })),
    names: [...storage.classes],
    keys: new Map(storage.keys),
  });

  function perform({ changes, names = storage.classes, keys = storage.keys }) {
    for (const { row, answer } of changes) put(row, answer);
    const used = answers.map((answer) => answer.label).filter(Boolean);
    Object.assign(storage, { classes: [...new Set([...names, ...page.guessed, ...used])], keys });
    classes.assignKeys();
    storage.write();
  }

  /** Make `changes`, a list of {row, answer}, as one step that can be undone. The classes' names and keys may go along. */
  function apply(changes, { names, keys } = {}) {
    history.undo.push(snapshot(changes));
    history.redo = [];
    perform({ changes, names, keys });
  }

  /** Take one step back or forward, and give the rows that it changed. */
  function travel(from, to) {
    const step = history[from].pop();
    history[to].push(snapshot(step.changes));
    perform(step);
    return step.changes.map(({ row }) => row);
  }

  function amendAll(keys, change) {
    for (const key of keys) amend(key, change(storage.edits.get(key)));
    storage.write();
  }

  /** The keys of figures that she labelled or drew in an earlier page, and that this one's table lacks. */
  const missing = () =>
    [...storage.edits]
      .filter(([key, { answer }]) => !rowOfKey.has(key) && !answer.skip && (answer.label || key.includes(":")))
      .flatMap(([key, edit]) => (edit.declined ? [] : [key]));

  return {
    open,
    apply,
    inFile,
    isDrawn,
    rowOfBox,
    missing,
    answerOf: (row) => answers[row],
    /** The change of some fields of a row's answer, for `apply`. */
    change: (row, fields) => ({ row, answer: { ...answers[row], ...fields } }),
    rowsLabelled: (name) => answers.flatMap((answer, row) => (answer.label === name ? [row] : [])),
    undo: () => travel("undo", "redo"),
    redo: () => travel("redo", "undo"),
    can: (direction) => history[direction].length > 0,
    edited: (row) => edited.has(row),
    unsaved: () => inForce().filter(([, edit]) => !same(edit.answer, edit.filed)).length,
    /** The page cannot tell whether a download arrived, so saving does not lift this. */
    atRisk: () => !storage.works && edited.size > 0,
    decline: (keys) => amendAll(keys, () => ({ declined: page.version })),
    markSaved: () => amendAll([...new Map(inForce()).keys()], (edit) => ({ filed: edit.answer })),
    /** Take in what another tab wrote. False if that tab shows another version of the page. */
    follow() {
      readStorage();
      takeAnswers();
      return (storage.version ?? page.version) === page.version;
    },
  };
})();

const labelOf = (figure) => work.answerOf(figure.row).label;
const isAside = (figure) => work.answerOf(figure.row).skip;
/** A box of her own that she has since changed, removed or undone. */
const isGone = (figure) => work.isDrawn(figure.row) && isAside(figure);

/** In a sample, a label from an earlier round counts only once it is confirmed there. */
function isDone(figure) {
  const { label, test, skip } = work.answerOf(figure.row);
  return (label !== "" || skip) && (test || !page.sample);
}
