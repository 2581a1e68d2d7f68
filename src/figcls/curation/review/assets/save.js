// Write labels.csv: the manifest that saved.py packed, with the person's answers, in the form of `write_table`.
"use strict";

// These two are those of figcls/data/tables.py, whose reader takes the apostrophe off again.
const FORMULA = /^[' \t\r\n]*[=+\-@]/;
const NUMBER = /^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$/;

function csvCell(text) {
  const safe = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

async function unpackManifest() {
  const text = atob($("manifest").textContent);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function download() {
  const { label, columns, rows } = await unpackManifest();
  const answers = rows.map((_, row) => work.answerOf(row));
  if (answers.some((answer) => answer.test) && !columns.includes("split")) columns.push("split");
  const [labelAt, splitAt] = [columns.indexOf(label), columns.indexOf("split")];
  rows.forEach((cells, row) => {
    cells[labelAt] = answers[row].label;
    if (splitAt >= 0) cells[splitAt] = answers[row].test ? "test" : (cells[splitAt] ?? "");
  });
  const lines = [columns, ...rows].map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  // Excel needs a byte order mark to read UTF-8, and other programs trip on it, so ASCII goes without.
  const mark = lines.some((line) => /[^\x00-\x7f]/.test(line)) ? "\ufeff" : "";
  const href = URL.createObjectURL(new Blob([mark + lines.join("")], { type: "text/csv" }));
  element("a", { href, download: "labels.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  work.markSaved();
}
