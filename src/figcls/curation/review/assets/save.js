// Write labels.csv: the manifest that saved.py packed, with the person's answers, in the form of `write_table`.
"use strict";

// These two are those of figcls/data/tables.py, whose reader takes the apostrophe off again.
const FORMULA = /^[' \t\r\n]*[=+\-@]/;
const NUMBER = /^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$/;

function csvCell(text = "") {
  const safe = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function unpackManifest() {
  const packed = new Blob([fromBase64($("manifest").textContent)]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** The cells of a box of her own: what all panels of its figure share, and the box as data/images/crops.py names it. */
function drawnCells(figure, cellsOf, skipColumn) {
  const siblings = [figure.sibling, ...panelsOf(figure.parent).filter((one) => !work.isDrawn(one.row))];
  const [first, ...others] = siblings.map((one) => cellsOf(one.row));
  const cells = new Map([...first].filter(([column, cell]) => others.every((own) => own.get(column) === cell)));
  if (cells.get("split") === "test") cells.delete("split"); // it follows its group, and is no part of a sample
  for (const column of ["label", "error", "random_sample", skipColumn]) cells.delete(column);
  const [x0, y0, x1, y1] = figure.box;
  const image = `${first.get("parent")}#xywh=${Object.values(rectangle(figure.box))}`;
  const own = { id: `box-${figure.parent}-${figure.box.join("_")}`, image, x0, y0, x1, y1 };
  for (const [column, cell] of Object.entries({ ...own, panel: letterOf(figure), subcaption: subcaptionOf(figure) }))
    cells.set(column, String(cell));
  return cells;
}

/** The columns, and a function from a row to its cells by column. Her own boxes follow the file's rows. */
async function savedTable() {
  const table = await unpackManifest();
  const inFile = (row) => new Map(table.columns.map((column, i) => [column, table.texts[table.rows[row][i]]]));
  const sampled = new Set([...page.sampleRows, ...(page.sample ? figures.filter(isDone).map(({ row }) => row) : [])]);

  function cellsOf(row) {
    const cells = work.isDrawn(row) ? drawnCells(figureInRow.get(row), inFile, table.skip) : inFile(row);
    const [answer, filed] = [work.answerOf(row), work.inFile(row)];
    cells.set(table.label, answer.label);
    if (answer.skip) cells.set(table.skip, "true");
    else if (filed.skip && !work.isDrawn(row)) cells.set(table.skip, "false");
    if (answer.test) cells.set("split", "test");
    if (answer.test && (sampled.has(row) || !filed.test)) cells.set("random_sample", "true");
    return cells;
  }

  const rows = [...page.keys.keys()].filter((row) => !(work.isDrawn(row) && work.answerOf(row).skip));
  const columns = new Set(table.columns);
  for (const row of rows.filter((row) => work.edited(row) || sampled.has(row)))
    for (const [column, cell] of cellsOf(row)) if (cell) columns.add(column);
  return { columns: [...columns], rows, cellsOf };
}

async function download(name) {
  const { columns, rows, cellsOf } = await savedTable();
  const written = new Map(); // Panels share their long cells.
  const write = (cell) => written.get(cell) ?? written.set(cell, csvCell(cell)).get(cell);
  const line = (cells) => `${cells.map(write).join(",")}\r\n`;
  const lines = [line(columns), ...rows.map((row) => line(columns.map(Map.prototype.get, cellsOf(row))))];
  // Excel needs a byte order mark to read UTF-8, and other programs trip on it, so ASCII goes without.
  const mark = [...written.values()].some((cell) => /[^\x00-\x7f]/.test(cell)) ? "\ufeff" : "";
  const href = URL.createObjectURL(new Blob([mark, ...lines], { type: "text/csv" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
  work.markSaved();

  const column = page.labelColumn === "label" ? "" : ` data.label=${page.labelColumn}`;
  const next = name === "labels.csv" ? ` To train on it: figcls train data.path=labels.csv${column}` : "";
  notice(
    "saved",
    `The browser was asked to download ${name}, with ${count(rows.length, "row")}. Check that it is among your ` +
      `downloads, where it may have got a number.${next}`,
  );
  refresh();
}

/** Save, after asking about each thing that would make the file worse than she expects. */
function save({ despiteGaps = false } = {}) {
  if (earlier.undecided().length) return earlier.compare(save);
  const last = figures.findLastIndex(isDone);
  const gaps = page.sample ? figures.slice(0, last + 1).filter((figure) => !isDone(figure)).length : 0;
  if (gaps && !despiteGaps) {
    const why = "A test without the hard figures gives too good a score. Label them too, as “other” if nothing fits.";
    return ask(`You skipped ${count(gaps, "figure")} of the sample`, element("p", {}, why), {
      "Show them": () => changeView({ ...UNFILTERED, filter: "open" }),
      "Save anyway": () => save({ despiteGaps: true }),
    });
  }
  const missing = work.missing();
  if (!missing.length && !page.isPart) return download("labels.csv");
  const lacks = missing.length ? `${count(missing.length, "figure")} that you worked on earlier` : "the other rows";
  const why =
    `${page.name} lacks ${lacks}, so this file must not replace a labels.csv that has them. ` +
    "To get one file with everything, write this page again with --labels and the path of that labels.csv.";
  return ask("This is only a part of your labels", element("p", {}, why), {
    "Save as some-labels.csv": () => download("some-labels.csv"),
    "They are not needed: save as labels.csv": () => (work.decline(missing), download("labels.csv")),
  });
}
