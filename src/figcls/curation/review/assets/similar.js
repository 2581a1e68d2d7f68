// "More like these", from the 8-bit vectors that likeness.py put in the page.
"use strict";

const similar = (() => {
  const bytes = Int8Array.from(atob(page.vectors), (character) => character.charCodeAt(0));
  const size = bytes.length / figures.length;
  const vectors = new Map(figures.map((figure, i) => [figure, bytes.subarray(i * size, (i + 1) * size)]));

  /** `candidates`, by their mean cosine with `picks`, the greatest first. */
  function rank(picks, candidates) {
    const wanted = new Float64Array(size);
    for (const pick of picks) vectors.get(pick).forEach((value, i) => (wanted[i] += value));
    const scoreOf = (figure) => vectors.get(figure).reduce((sum, value, i) => sum + value * wanted[i], 0);
    const scores = new Map(candidates.map((figure) => [figure, scoreOf(figure)]));
    return [...candidates].sort((a, b) => scores.get(b) - scores.get(a));
  }

  return { available: size > 0, rank };
})();
