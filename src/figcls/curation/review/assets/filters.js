// The left column: the filters, which all apply together, and the classes. Each count is what a click would list.
"use strict";

const FIELDS = { query: "search", low: "low", high: "high", licence: "licence", article: "article" };
/** With more figures, a filter waits for a pause in the typing. */
const MOST_FILTERED_AT_ONCE = 10_000;
const hasLicences = figures.some((figure) => figure.licence);

function setUpFilters() {
  for (const [field, nameOf] of [
    ["licence", licenceOf],
    ["article", (figure) => figure.article],
  ]) {
    const groups = [...groupBy(figures, nameOf)].filter(([name]) => name).sort(([a], [b]) => alphabetical(a, b));
    for (const [name, members] of groups)
      $(field).add(new Option(`${name.slice(0, 90)} (${number(members.length)})`, name));
    $(field).parentElement.hidden = field === "licence" ? !hasLicences : !groups.length;
  }
  $("low").parentElement.hidden = page.sample || figures.every((figure) => figure.confidence === null);
  $("narrowing").hidden = page.sample || !$("narrowing").querySelector("label:not([hidden])");
  $("arrangement").hidden = !similar.available;
  for (const [field, id] of Object.entries(FIELDS)) bindField(field, $(id));
}

function bindField(field, control) {
  const apply = () => changeView({ [field]: control.value, overview: view.overview && field !== "query" });
  let timer;
  if (control.matches("select")) {
    // A list that kept the focus would take the class keys for itself.
    control.onchange = () => (apply(), $("grid").focus());
  } else if (figures.length <= MOST_FILTERED_AT_ONCE) {
    control.oninput = apply;
  } else {
    control.oninput = () => (clearTimeout(timer), (timer = setTimeout(apply, 300)));
  }
}

const isFiltered = () => Object.entries(UNFILTERED).some(([field, value]) => view[field] !== value);

function filterButton(title, amount, pressed, change) {
  const properties = { className: "filter", title, ariaPressed: pressed, onclick: () => changeView(change) };
  return element("button", properties, element("span", { className: "clip" }, title), element("span", {}, amount));
}

function classFilter(name, members) {
  const done = members.filter(labelOf).length;
  const amount = hasGuesses ? `${number(done)} + ${number(members.length - done)}` : number(done);
  const pressed = view.className === name;
  const title = `Rename, merge or remove ${classes.nameOf(name)}`;
  return element(
    "div",
    { className: "class" },
    filterButton(classes.nameOf(name), amount, pressed, { className: pressed ? null : name }),
    element("button", { className: "edit", title, ariaLabel: title, onclick: () => naming.edit(name) }, "✎"),
  );
}

function paintFilters() {
  const fitting = narrowed();
  const ofClass = fitting.filter(inClass);
  const overview = { filter: "all", className: null, overview: true };
  $("filters").replaceChildren(
    page.overview ? filterButton("Overview of classes", "", view.overview, overview) : "",
    ...Object.entries(FILTERS).flatMap(([filter, { title, optional }]) => {
      const amount = ofClass.filter((figure) => passes(filter, figure)).length;
      const pressed = view.filter === filter && !view.picks && !view.overview;
      const empty = optional && !amount && !pressed && !figures.some((figure) => passes(filter, figure));
      return empty ? [] : filterButton(title, number(amount), pressed, { filter });
    }),
  );
  $("by-class").ariaPressed = !view.byLook;
  $("by-look").ariaPressed = view.byLook;

  const members = groupBy(
    fitting.filter((figure) => passes(view.filter, figure)),
    classOf,
  );
  $("count-legend").textContent = hasGuesses ? "labelled + guessed" : "";
  $("class-filters").replaceChildren(...classes.all().map((name) => classFilter(name, members.get(name) ?? [])));
  if (!classes.all().length) $("class-filters").append(element("p", {}, "None yet"));
}
