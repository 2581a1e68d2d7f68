// Which figures are listed, in which sections and in which order.
//
// A section is {title, note, figures} and perhaps `doubt` (drawn as a warning), `ranked` (it has no natural end, so it
// cannot be selected whole), `examples` (offers more like them), or `opens` and `total` (it is a glimpse of that class).
"use strict";

const UNFILTERED = { filter: "all", className: null, query: "", low: "", high: "", licence: "", article: "" };
const view = { ...UNFILTERED, byLook: false, picks: null, testGuesses: false, overview: false };

/** A guess is kept from whoever labels test figures, or the test would lean towards the model. */
const guessOf = (figure) => (page.sample || (figure.test && !view.testGuesses) ? "" : figure.guess);
const classOf = (figure) => labelOf(figure) || guessOf(figure);
const licenceOf = (figure) => figure.licence || "unknown";

/** Why the figure should be looked at first: "unfamiliar", "doubtful", "disputed" or "". */
function doubtOf(figure) {
  if (!guessOf(figure) || isAside(figure)) return "";
  if (!labelOf(figure)) return figure.doubt;
  return labelOf(figure) === figure.guess || work.edited(figure.row) ? "" : "disputed";
}

const FILTERS = {
  all: { title: "All figures", test: () => true },
  open: { title: "Not labelled", test: (figure) => !isDone(figure) },
  done: { title: "Labelled", test: isDone },
  doubtful: { title: "Doubtful", test: (figure) => doubtOf(figure) === "doubtful", optional: true },
  unfamiliar: { title: "Unfamiliar", test: (figure) => doubtOf(figure) === "unfamiliar", optional: true },
  badCut: { title: "Probably badly cut", test: (figure) => figure.badCut && !page.sample, optional: true },
  disputed: { title: "Model disagrees", test: (figure) => doubtOf(figure) === "disputed", optional: true },
  test: { title: "Test split", test: (figure) => figure.test && !page.sample, optional: true },
  aside: { title: "Set aside", test: (figure) => isAside(figure) && !isGone(figure), optional: true },
};

/** What is set aside is listed only where she asks for it. A sample keeps all its figures in their order. */
const passes = (filter, figure) =>
  (filter === "aside" || Boolean(page.sample) || !isAside(figure)) && FILTERS[filter].test(figure);
const inClass = (figure) => view.className === null || classOf(figure) === view.className;

/** A pattern for each word or quoted phrase. A short word must begin a word, so "CT" is not found in "section". */
function searchTerms() {
  return (plain(view.query).match(/["“][^"”]+["”]|[^\s"“”]+/g) ?? []).map((typed) => {
    const term = typed.replace(/["“”]/g, "");
    return new RegExp((/^[a-z]{1,3}$/.test(term) ? "(?<![a-z])" : "") + term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  });
}

const plainTexts = new Map();
const plainOnce = (text) => plainTexts.get(text) ?? plainTexts.set(text, plain(text)).get(text);

function matches(figure, terms) {
  figure.words ??= [plain(figure.name), ...[figure.caption, figure.article, figure.source].map(plainOnce)];
  const title = plainOnce(classes.titleOf(classOf(figure)));
  return terms.every((term) => term.test(title) || figure.words.some((text) => term.test(text)));
}

/** The figures that fit the search, the confidence, the licence and the article. */
function narrowed() {
  const terms = searchTerms();
  const [low, high] = [Number(view.low || 0) / 100, Number(view.high || 100) / 100];
  const isSure = (f) => guessOf(f) && f.confidence !== null && f.confidence >= low && f.confidence <= high;
  return figures.filter(
    (figure) =>
      (!view.licence || licenceOf(figure) === view.licence) &&
      (!view.article || figure.article === view.article) &&
      (!(view.low || view.high) || isSure(figure)) &&
      (!terms.length || matches(figure, terms)),
  );
}

function clusterSections(listed) {
  const last = (figure) => (figure.cluster < 0 ? Number.MAX_SAFE_INTEGER : figure.cluster);
  const ordered = [...listed].sort((a, b) => last(a) - last(b) || a.place - b.place);
  return [...groupBy(ordered, (figure) => figure.cluster)].map(([cluster, members]) =>
    cluster < 0
      ? { title: "Not compared by look", figures: members }
      : { title: `Cluster ${cluster + 1}`, note: "alike in look", figures: members },
  );
}

function classSections(listed, note, extras) {
  const members = groupBy(listed, classOf);
  return classes
    .all()
    .filter((name) => members.has(name))
    .map((name) => ({ title: classes.nameOf(name), note, figures: members.get(name), ...extras }));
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
    similar.available && !searchTerms().length && !page.guessed.length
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
function overviewSections(listed) {
  const sureness = (figure) => (labelOf(figure) ? 1 : (figure.confidence ?? 0)) - figure.badCut;
  return [...groupBy(listed.filter(classOf), classOf)]
    .map(([name, members]) => ({
      title: classes.nameOf(name),
      total: members.length,
      opens: name,
      figures: members.sort((a, b) => sureness(b) - sureness(a)).slice(0, grid.cardsInLine()),
    }))
    .sort((a, b) => b.total - a.total);
}

function currentSections() {
  const listed = narrowed().filter((figure) => passes(view.filter, figure) && inClass(figure));
  if (view.overview) return overviewSections(listed);
  if (page.sample) return [{ title: "Random sample", figures: listed }];
  if (view.picks) {
    const picked = new Set(view.picks);
    const candidates = listed.filter((figure) => !picked.has(figure) && !labelOf(figure) && !figure.test);
    return [
      { title: "Your picks", figures: view.picks },
      { title: "Most alike first", figures: similar.rank(view.picks, candidates), ranked: true },
    ];
  }
  if (view.filter === "aside") return [{ title: "Set aside", note: "not trained on or exported", figures: listed }];
  if (view.filter === "test") return sectionsByClass(listed);
  const rest = listed.filter((figure) => !figure.test);
  return [
    ...(view.byLook ? clusterSections(rest) : sectionsByClass(rest)),
    { title: "Test split", note: "not trained on", figures: listed.filter((figure) => figure.test) },
  ];
}
