// "More like these", from the 8-bit vectors that likeness.py put in the page.
"use strict";

const similar = (() => {
  const bytes = new Int8Array(fromBase64(page.vectors).buffer);
  const size = bytes.length / figures.length;
  const starts = new Map(figures.flatMap((figure, i) => (size && figure.cluster >= 0 ? [[figure, i * size]] : [])));
  const vectorOf = (figure) => bytes.subarray(starts.get(figure), starts.get(figure) + size);
  const compared = (figure) => starts.has(figure);

  /** Those of `candidates` that were compared, by their mean cosine with `picks`, the greatest first. */
  function rank(picks, candidates) {
    const wanted = new Float64Array(size);
    for (const pick of picks.filter(compared)) vectorOf(pick).forEach((value, i) => (wanted[i] += value));
    const scoreOf = (figure) => vectorOf(figure).reduce((sum, value, i) => sum + value * wanted[i], 0);
    const scores = new Map(candidates.filter(compared).map((figure) => [figure, scoreOf(figure)]));
    return [...scores.keys()].sort((a, b) => scores.get(b) - scores.get(a));
  }

  return { available: size > 0, compared, rank };
})();
