// The classes, and the key that gives each of them.
"use strict";

const classes = (() => {
  const titles = new Map(page.titles);
  const codes = [...titles.keys()];

  const titleOf = (name) => titles.get(name) ?? name;
  /** An ImageCLEF class is spoken of by its name, and saved as its code. */
  const nameOf = (name) => titleOf(name).slice(name.length + 1) || name;
  const all = () => [...storage.classes].sort((a, b) => alphabetical(nameOf(a), nameOf(b)));
  const offered = () => [...new Set([...all(), ...codes])];

  /** The class that `typed` means, so that "Western Blot" does not start a twin of "western blot". */
  function find(typed, among = offered()) {
    const means = (spell) => among.find((name) => spell(name).toLowerCase() === typed.toLowerCase());
    return among.find((name) => name === typed) ?? means(String) ?? means(nameOf);
  }

  const other = () => find("other") ?? "other";

  /**
   * Give a key to each class that lacks one. It follows from the name, so that it is the same in any page: an
   * ImageCLEF class has a fixed key, and any other takes the first free letter of its name.
   */
  function assignKeys() {
    const lacking = all().filter((name) => !storage.keys.has(name) && name.toLowerCase() !== "other");
    for (const name of lacking.sort((a, b) => titles.has(b) - titles.has(a))) {
      const owners = new Map([...storage.keys].map(([owner, key]) => [key, owner]));
      const wishes = [CLASS_KEYS[codes.indexOf(name)], ...plain(name), ...CLASS_KEYS];
      const key =
        wishes.find((wish) => CLASS_KEYS.includes(wish) && !owners.has(wish)) ??
        CLASS_KEYS.find((wish) => !storage.classes.includes(owners.get(wish)));
      if (!key) break;
      storage.keys.delete(owners.get(key));
      storage.keys.set(name, key);
    }
  }

  /** Give the figures labelled `name` the label `successor`, or none, and drop the class. Guesses stay guesses. */
  function replace(name, successor) {
    const changes = work.rowsLabelled(name).map((row) => work.change(row, { label: successor }));
    const keys = new Map(storage.keys);
    if (!page.guessed.includes(name)) {
      if (successor && !storage.classes.includes(successor) && keys.has(name)) keys.set(successor, keys.get(name));
      keys.delete(name);
    }
    const names = [...storage.classes.filter((own) => own !== name), successor].filter(Boolean);
    work.apply(changes, { names, keys });
    return changes.length;
  }

  return {
    find,
    other,
    all,
    offered,
    titleOf,
    nameOf,
    assignKeys,
    replace,
    add: (name) => work.apply([], { names: [...storage.classes, name] }),
    /** [name, key] of every class but "other". */
    keyed() {
      const rest = other();
      return all().flatMap((name) => (name === rest ? [] : [[name, storage.keys.get(name)]]));
    },
  };
})();
