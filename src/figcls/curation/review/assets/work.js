// The person's work: answers on top of the file's labels, undo, and their copy in the browser's storage.
//
// An answer is {label, test}. The storage outlives the page, which is written again under the same name in every
// round, so each stored edit says what it was made on:
//   answer   what the person chose
//   filed    the answer in the newest file that we know of: the page's source, or the last labels.csv saved
//   content  a hash of the picture that she saw
//   version  the version of the page in which the edit is in force
"use strict";

const work = (() => {
  const testRows = new Set(page.testRows);
  const rowOfKey = new Map(page.keys.map((key, row) => [key, row]));
  const inFile = (row) => ({ label: page.labels[row], test: testRows.has(row) });
  const same = (a, b) => a.label === b.label && a.test === b.test;
  const history = { undo: [], redo: [] };
  let stored = { edits: {}, classes: [] };
  let kept = true;

  function read() {
    try {
      stored = JSON.parse(localStorage.getItem(page.storage)) ?? stored;
    } catch {
      kept = false;
    }
  }

  function write() {
    try {
      localStorage.setItem(page.storage, JSON.stringify({ ...stored, version: page.version }));
      kept = true;
    } catch {
      kept = false;
      notice(
        "storage",
        "This browser's storage is off or full, so a reload would lose your work. Save before you leave.",
        { warning: true },
      );
    }
  }

  function editOf(row) {
    const edit = stored.edits[page.keys[row]];
    return edit?.version === page.version ? edit : undefined;
  }

  const answerOf = (row) => editOf(row)?.answer ?? inFile(row);
  const inForce = () => Object.values(stored.edits).filter((edit) => edit.version === page.version);
  const labelsGiven = () =>
    inForce()
      .map((edit) => edit.answer.label)
      .filter(Boolean);

  function put(row, answer) {
    const key = page.keys[row];
    const content = figureInRow.get(row)?.content ?? stored.edits[key].content;
    stored.edits[key] = { answer, filed: editOf(row)?.filed ?? inFile(row), content, version: page.version };
  }

  /** Settle the edits of earlier pages. Gives how many were carried over, and those that the person must decide on. */
  function open() {
    read();
    let carried = 0;
    const held = [];
    for (const [key, edit] of Object.entries(stored.edits)) {
      const row = rowOfKey.get(key);
      if (row === undefined || edit.version === page.version) continue;
      const figure = figureInRow.get(row);
      if (figure && figure.content !== edit.content) continue; // another picture now has this name
      const unsaved = !same(edit.answer, edit.filed);
      if (same(edit.answer, inFile(row)) || (!unsaved && !edit.answer.label)) {
        delete stored.edits[key];
      } else if (figure && unsaved && same(edit.filed, inFile(row))) {
        edit.version = page.version;
        carried += 1;
      } else if (edit.declined !== page.version) {
        // The file may be the newer of the two, or the picture is not here to be recognised.
        held.push({ row, answer: { label: edit.answer.label, test: edit.answer.test || testRows.has(row) } });
      }
    }
    // A class keeps its place, and so its key, from round to round. One that no figure has is forgotten.
    const used = new Set([...page.classes, ...labelsGiven()]);
    if (stored.version !== page.version) stored.classes = stored.classes.filter((name) => used.has(name));
    stored.classes = [...new Set([...stored.classes, ...used])];
    write();
    return { carried, held };
  }

  /** Make `changes`, a list of {row, answer}, as one step that can be undone. */
  function apply(changes) {
    history.undo.push(changes.map(({ row }) => ({ row, answer: answerOf(row) })));
    history.redo = [];
    for (const { row, answer } of changes) put(row, answer);
    write();
  }

  /** Take one step back or forward, and give the rows that it changed. */
  function travel(from, to) {
    const changes = history[from].pop() ?? [];
    if (changes.length) history[to].push(changes.map(({ row }) => ({ row, answer: answerOf(row) })));
    for (const { row, answer } of changes) put(row, answer);
    write();
    return changes.map(({ row }) => row);
  }

  return {
    open,
    apply,
    answerOf,
    undo: () => travel("undo", "redo"),
    redo: () => travel("redo", "undo"),
    can: (direction) => history[direction].length > 0,
    answered: (row) => Boolean(editOf(row)?.answer.label),
    unsaved: () => inForce().filter((edit) => !same(edit.answer, edit.filed)).length,
    atRisk: () => !kept && work.unsaved() > 0,
    classes: () => [...new Set([...stored.classes, ...labelsGiven()])],
    addClass(name) {
      stored.classes.push(name);
      write();
    },
    decline(held) {
      for (const { row } of held) stored.edits[page.keys[row]].declined = page.version;
      write();
    },
    markSaved() {
      for (const edit of inForce()) edit.filed = edit.answer;
      write();
    },
    /** Take in what another tab wrote. False if that tab shows another version of the page. */
    follow() {
      read();
      return (stored.version ?? page.version) === page.version;
    },
  };
})();

const labelOf = (figure) => work.answerOf(figure.row).label;

/** In a sample, a label from an earlier round counts only once it is confirmed there. */
function isDone(figure) {
  const { label, test } = work.answerOf(figure.row);
  return label !== "" && (test || !page.sample);
}
