// The classes, and the key that gives each of them.
"use strict";

const classes = (() => {
  const KEYS = [..."1234567890abcdefhijklpqrstvwxyz"]; // g, m, n, o and u are commands
  const titles = new Map(page.titles);
  const known = work.classes;

  /** The known class that `typed` means, so that "Western Blot" does not start a twin of "western blot". */
  function find(typed) {
    return known().find((name) => name === typed) ?? known().find((name) => name.toLowerCase() === typed.toLowerCase());
  }

  const other = () => find("other") ?? "other";

  return {
    find,
    other,
    all: known,
    titleOf: (name) => titles.get(name) ?? name,
    /** [name, key] of every class but "other". New classes come last, so no key changes while the page is in use. */
    keyed() {
      const rest = other();
      return known()
        .filter((name) => name !== rest)
        .map((name, index) => [name, KEYS[index]]);
    },
  };
})();
