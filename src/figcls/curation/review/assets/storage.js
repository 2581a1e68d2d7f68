// The copy of the person's work in the browser's storage.
//
// It outlives the page, which is written again under the same name in every round, so each edit says what it was made on:
//   answer    what the person chose: {label, test, skip}, and for a box of her own its {letter}
//   filed     the answer in the newest file that we know of: the page's source, or the last labels.csv saved
//   content   a hash of the picture that she saw
//   version   the version of the page in which the edit is in force
//   settled   true once a later page's source had this answer
//   declined  the version of the page in which she chose the file's answer instead
//
// A browser gives about five million characters. So that 100,000 edits fit, those that are alike are stored together.
"use strict";

const storage = {
  /** By the key of their row. Change one through `set`. */
  edits: new Map(),
  classes: [],
  /** The keyboard key of each class. */
  keys: new Map(),
  version: undefined,
  works: true,

  set(key, { content, state: _, ...rest }) {
    this.edits.set(key, { ...rest, content, state: JSON.stringify(rest) });
  },

  read() {
    let stored;
    try {
      stored = JSON.parse(localStorage.getItem(page.storage));
    } catch {
      this.works = false;
    }
    if (!stored) return;
    Object.assign(this, { edits: new Map(), classes: stored.classes, version: stored.version });
    this.keys = new Map(stored.keys ?? keysByPlace(stored.classes));
    for (const [state, members] of stored.packed ?? []) {
      const shared = JSON.parse(state);
      for (const member of members.split(" ")) {
        const [key, content] = member.split("/");
        this.edits.set(key, { ...shared, content, state });
      }
    }
    // figcls 0.2 stored each edit by itself, and could set nothing aside.
    for (const [key, edit] of Object.entries(stored.edits ?? {}))
      this.set(key, { ...edit, answer: { skip: false, ...edit.answer }, filed: { skip: false, ...edit.filed } });
  },

  write() {
    const packed = [...groupBy(this.edits, ([, edit]) => edit.state)].map(([state, members]) => [
      state,
      members.map(([key, edit]) => `${key}/${edit.content}`).join(" "),
    ]);
    const stored = { packed, edits: {}, classes: this.classes, keys: [...this.keys], version: page.version };
    try {
      localStorage.setItem(page.storage, JSON.stringify(stored));
      this.works = true;
    } catch {
      this.works = false;
      const text = "This browser's storage is off or full, so a reload would lose your work. Save before you leave.";
      notice("storage", text, { warning: true });
    }
  },
};

const CLASS_KEYS = [..."1234567890abcdefhijklpqrstvwxyz"]; // g, m, n, o and u are commands

/** The keys that figcls 0.2 gave. */
const keysByPlace = (names) =>
  names
    .filter((name) => name.toLowerCase() !== "other")
    .slice(0, CLASS_KEYS.length)
    .map((name, place) => [name, CLASS_KEYS[place]]);
