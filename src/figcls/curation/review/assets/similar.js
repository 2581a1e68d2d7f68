// "More like these", from the 8-bit vectors that likeness.py put in the page.
"use strict";

const similar = (() => {
  const MOST_PICKS = 200; // more would slow the page and barely change the order
  const bytes = Int8Array.from(atob(page.vectors), (character) => character.charCodeAt(0));
  const size = bytes.length / figures.length;
  const vectors = new Map(figures.map((figure, i) => [figure, bytes.subarray(i * size, (i + 1) * size)]));

  function dot(a, b) {
    let sum = 0;
    for (let i = 0; i < size; i++) sum += a[i] * b[i];
    return sum;
  }

  /** `candidates`, most alike first: by likeness to the nearest pick plus mean likeness to all picks. */
  function rank(picks, candidates) {
    const step = Math.ceil(picks.length / MOST_PICKS);
    const wanted = picks.filter((_, i) => i % step === 0).map((figure) => vectors.get(figure));
    const scores = new Map(candidates.map((figure) => {
      const vector = vectors.get(figure);
      const likeness = wanted.map((pick) => dot(pick, vector));
      return [figure, Math.max(...likeness) + likeness.reduce((a, b) => a + b) / likeness.length];
    }));
    return [...candidates].sort((a, b) => scores.get(b) - scores.get(a));
  }

  return { available: size > 0, rank };
})();
