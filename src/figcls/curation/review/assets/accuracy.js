// How often the model's guess is the person's label, in a random sample that she has labelled whole.
"use strict";

const accuracy = (() => {
  const TAIL = 0.025;

  /** The chance of `hits` or more in `n` tries that each succeed with the chance `p`. */
  function atLeast(hits, n, p) {
    let [sum, logChoices] = [0, 0];
    for (let k = 0; k <= n; logChoices += Math.log((n - k) / (k + 1)), k++)
      if (k >= hits) sum += Math.exp(logChoices + k * Math.log(p) + (n - k) * Math.log1p(-p));
    return sum;
  }

  /** Clopper and Pearson's lower bound, by bisection. */
  function lowerBound(hits, n) {
    let [low, high] = [0, 1];
    while (hits && high - low > 1e-6) {
      const p = (low + high) / 2;
      if (atLeast(hits, n, p) < TAIL) low = p;
      else high = p;
    }
    return low;
  }

  const sameClass = (a, b) => classes.nameOf(a).toLowerCase() === classes.nameOf(b).toLowerCase();
  /** The rest of the collection has as many unusable figures as she set aside here, so those count as wrong. */
  const isRight = (figure) => !isAside(figure) && sameClass(labelOf(figure), figure.guess);

  /**
   * [how many are right, their share, its 95 % interval]. Figures that are drawn from the whole collection are as good
   * as independent. Where whole groups were left out, each group counts as one try, which can only widen the interval.
   */
  function score(members) {
    if (!members.length) return ["none in the sample", "", ""];
    const hits = members.filter(isRight).length;
    const tries = page.sample.whole ? members.length : groupBy(members, (figure) => figure.group).size;
    const bound = (some) => lowerBound(Math.floor((some * tries) / members.length), tries);
    const [low, high] = [bound(hits), 1 - bound(members.length - hits)];
    return [
      `${number(hits)} of ${number(members.length)}`,
      `${Math.round((100 * hits) / members.length)}%`,
      `${Math.floor(100 * low)}–${Math.ceil(100 * high)}%`,
    ];
  }

  function caveats(scored) {
    const aside = scored.filter(isAside).length;
    const isKnown = (name) => classes.nameOf(name) !== name || page.guessed.some((own) => sameClass(own, name));
    const unknown = [...new Set(scored.map(labelOf))].filter((name) => name && !isKnown(name));
    const learned = figures.length - scored.length;
    return [
      "These shares hold for the collection that the sample was drawn from, not for other articles.",
      aside && `${count(aside, "figure")} that you set aside ${aside === 1 ? "counts" : "count"} as wrong.`,
      unknown.length && `The model never answers ${unknown.join(", ")}, so those count as wrong.`,
      learned && `Left out, as the model may have been trained on them: ${count(learned, "figure")} labelled earlier.`,
      !page.sample.whole && "The sample is from some of the groups only, which widens the intervals.",
    ].filter(Boolean);
  }

  function show() {
    if (!page.guessed.length) {
      const advice = `${page.name} has no model's guesses. Save labels.csv, and score a model on it with: `;
      const command = element("code", {}, "figcls evaluate pretrained labels.csv");
      return ask("There is no model to score yet", element("p", {}, advice, command), { Close: null });
    }
    const scored = figures.filter((figure) => !figure.learned);
    const least = element("input", { id: "least", type: "number", min: 0, max: 100, value: 0 });
    const names = classes.all().filter((name) => page.guessed.includes(name));
    const ticks = new Map(names.map((name) => [name, element("input", { type: "checkbox", checked: true })]));
    const [totals, perClass] = [element("tbody", { id: "totals" }), element("tbody")];

    function paint() {
      // As `figcls export` chooses them.
      const kept = scored.filter((figure) => !figure.badCut && (figure.confidence ?? 0) >= least.value / 100);
      totals.replaceChildren(
        tableRow("td", "All figures", ...score(scored)),
        tableRow("td", "Those that you will export", ...score(kept.filter((f) => ticks.get(f.guess)?.checked))),
      );
      const line = (name) => element("label", {}, ticks.get(name), classes.titleOf(name));
      perClass.replaceChildren(
        ...names.map((name) => tableRow("td", line(name), ...score(kept.filter((figure) => figure.guess === name)))),
      );
    }

    paint();
    const choice = element("label", {}, "Tick the classes to export. Least confidence: ", least, " %");
    const table = element(
      "table",
      { className: "scores" },
      tableRow("th", "", "Guessed right", "Share", "95% interval"),
      totals,
      element("tr", {}, element("th", { colSpan: 4 }, choice)),
      perClass,
    );
    const body = element("div", { oninput: paint }, table, element("p", { className: "faint" }, caveats(scored).join(" ")));
    return ask("How often the model is right", body, { Close: null });
  }

  return { show };
})();
