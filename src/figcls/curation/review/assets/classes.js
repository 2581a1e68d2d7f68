// The classes, and the key that gives each of them.
"use strict";

const classes = (() => {
  const KEYS = [..."1234567890abcdefhijklpqrstvwxyz"]; // g, m, n, o and u are commands
  const titles = new Map(page.titles);
  const known = work.classes;

  const titleOf = (name) => titles.get(name) ?? name;
  /** An ImageCLEF class is spoken of by its name, and saved as its code. */
  const nameOf = (name) => titleOf(name).slice(name.length + 1) || name;
  const offered = () => [...new Set([...known(), ...titles.keys()])];

  /** The class that `typed` means, so that "Western Blot" does not start a twin of "western blot". */
  function find(typed) {
    const means = (spell) => offered().find((name) => spell(name).toLowerCase() === typed.toLowerCase());
    return known().find((name) => name === typed) ?? means(String) ?? means(nameOf);
  }

  const other = () => find("other") ?? "other";

  return {
    find,
    other,
    all: known,
    offered,
    titleOf,
    nameOf,
    /** [name, key] of every class but "other". New classes come last, so no key changes while the page is in use. */
    keyed() {
      const rest = other();
      return known()
        .filter((name) => name !== rest)
        .map((name, index) => [name, KEYS[index]]);
    },
  };
})();
