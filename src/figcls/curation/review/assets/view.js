// Which figures are listed, in which sections and in which order.
//
// A section is {title, note, figures} and perhaps `doubt` (drawn as a warning), `ranked` (it has no natural end, so it
// cannot be selected whole), `examples` (offers more like them), or `opens` and `total` (it is a glimpse of that class).
"use strict";

const view = { filter: "all", className: null, query: "", byLook: false, picks: null, testGuesses: false, overview: false };

/** A guess is kept from whoever labels test figures, or the test would lean towards the model. */
const guessOf = (figure) => (figure.test && !view.testGuesses ? "" : figure.guess);
const classOf = (figure) => labelOf(figure) || guessOf(figure);

/** Why the figure should be looked at first: "unfamiliar", "doubtful", "disputed" or "". */
function doubtOf(figure) {
  if (!guessOf(figure) || work.answered(figure.row)) return "";
  if (labelOf(figure)) return labelOf(figure) === figure.guess ? "" : "disputed";
  return figure.doubt;
}

const FILTERS = {
  all: { title: "All figures", test: () => true },
  open: { title: "Not labelled", test: (figure) => !isDone(figure) },
  done: { title: "Labelled", test: isDone },
  doubtful: { title: "Doubtful", test: (figure) => doubtOf(figure) === "doubtful", optional: true },
  unfamiliar: { title: "Unfamiliar", test: (figure) => doubtOf(figure) === "unfamiliar", optional: true },
  badCut: { title: "Probably badly cut", test: (figure) => figure.badCut, optional: true },
  disputed: { title: "Model disagrees", test: (figure) => doubtOf(figure) === "disputed", optional: true },
  test: { title: "Test split", test: (figure) => figure.test && !page.sample, optional: true },
};

/** A pattern for each word or quoted phrase. A short word must begin a word, so "CT" is not found in "section". */
function searchTerms() {
  return (plain(view.query).match(/["“][^"”]+["”]|[^\s"“”]+/g) ?? []).map((typed) => {
    const term = typed.replace(/["“”]/g, "");
    return new RegExp((/^[a-z]{1,3}$/.test(term) ? "(?<![a-z])" : "") + term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  });
}

let plainCaptions;
function searched() {
  const terms = searchTerms();
  if (!terms.length) return figures;
  plainCaptions ??= page.captions.map(plain);
  return figures.filter((figure) => {
    const rest = plain(`${figure.name} ${figure.source} ${classes.titleOf(classOf(figure))}`);
    return terms.every((term) => term.test(plainCaptions[figure.caption]) || term.test(rest));
  });
}

function clusterSections(listed) {
  const clusters = groupBy(
    [...listed].sort((a, b) => a.cluster - b.cluster || a.place - b.place),
    (f) => f.cluster,
  );
  return [...clusters].map(([cluster, members]) => ({
    title: `Cluster ${cluster + 1}`,
    note: "alike in look",
    figures: members,
  }));
}

function classSections(listed, note, extras) {
  const members = groupBy(listed, classOf);
  return classes
    .all()
    .filter((name) => members.has(name))
    .map((name) => ({ title: classes.titleOf(name), note, figures: members.get(name), ...extras }));
}

function sectionsByClass(listed) {
  const urgency = (figure) => (doubtOf(figure) === "unfamiliar" ? -1 : (figure.confidence ?? 1));
  const kindOf = (figure) => {
    if (labelOf(figure)) return doubtOf(figure) ? "disputed" : "labelled";
    return doubtOf(figure) ? "doubt" : guessOf(figure) ? "guessed" : "unknown";
  };
  const kinds = groupBy(
    [...listed].sort((a, b) => urgency(a) - urgency(b)),
    kindOf,
  );
  const of = (kind) => kinds.get(kind) ?? [];
  const together = (kind) => classSections(of(kind)).flatMap((section) => section.figures);
  // The few results of a search would be scattered over many clusters.
  const unknown =
    similar.available && !searchTerms().length
      ? clusterSections(of("unknown"))
      : [{ title: "Not labelled", figures: of("unknown") }];
  return [
    { title: "Check these first", note: "doubtful or unfamiliar", doubt: true, figures: together("doubt") },
    { title: "The model disagrees", note: "Enter keeps your label", doubt: true, figures: together("disputed") },
    ...classSections(of("guessed"), "guessed, least sure first"),
    ...unknown,
    ...classSections(of("labelled"), "labelled", { examples: true }),
  ];
}

/** One line of each class, the largest class first. Its surest figures stand for it. */
function overviewSections() {
  const sureness = (figure) => (labelOf(figure) ? 1 : (figure.confidence ?? 0)) - figure.badCut;
  const inFile = groupBy(figures, (figure) => page.labels[figure.row] || figure.guess);
  const totals = new Map(page.totals);
  return [...groupBy(figures.filter(classOf), classOf)]
    .map(([name, members]) => {
      const hidden = (totals.get(name) ?? 0) - (inFile.get(name)?.length ?? 0);
      return {
        title: classes.titleOf(name),
        note: hidden && `${number(members.length)} on this page`,
        total: members.length + hidden,
        opens: name,
        figures: members.sort((a, b) => sureness(b) - sureness(a)).slice(0, grid.cardsInLine()),
      };
    })
    .sort((a, b) => b.total - a.total);
}

function currentSections() {
  if (view.overview) return overviewSections();
  const listed = searched().filter(
    (figure) => FILTERS[view.filter].test(figure) && (view.className === null || classOf(figure) === view.className),
  );
  if (page.sample) return [{ title: "Random sample", figures: listed }];
  if (view.picks) {
    const picked = new Set(view.picks);
    const candidates = listed.filter((figure) => !picked.has(figure) && !labelOf(figure) && !figure.test);
    return [
      { title: "Your picks", figures: view.picks },
      { title: "Most alike first", figures: similar.rank(view.picks, candidates), ranked: true },
    ];
  }
  if (view.filter === "test") return sectionsByClass(listed);
  const rest = listed.filter((figure) => !figure.test);
  return [
    ...(view.byLook ? clusterSections(rest) : sectionsByClass(rest)),
    { title: "Test split", note: "not trained on", figures: listed.filter((figure) => figure.test) },
  ];
}
