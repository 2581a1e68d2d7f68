"""Collect the manifest's rows on disk, and write them out together with all that a person typed into an earlier one."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figcls.curation.extract.articles import PAGE_BOX
from figcls.curation.extract.recut import earlier_cuts
from figcls.curation.extract.store import BOX
from figcls.data.columns import SORTED_BY, without_answers
from figcls.data.tables import read_table, write_table

COLUMNS = (
    *("id", "image", "label", "article", "doi", "figure_id", "figure_label", "caption", "fulltext_file"),
    *("licence", "retracted", "group", "source", "error", "mentions", "title", "authors", "year", "licence_url"),
    *("page", *PAGE_BOX, "panel", "subcaption"),
)
PANEL_COLUMNS = ("parent", *BOX)
_OURS = {*COLUMNS, *PANEL_COLUMNS} - {"label"}
_EDITABLE = (
    *("article", "doi", "figure_id", "figure_label", "caption", "licence", "retracted", "group"),
    *("title", "authors", "year", "licence_url", "panel", "subcaption"),
)
_SINCE_0_2 = COLUMNS[COLUMNS.index("mentions") :]
_EXCEL = {"true": "TRUE", "false": "FALSE"}
_ID = re.compile("(fig|error)-[0-9a-f]{20}")

Answers = dict[str, dict[str, Any]]
MANIFEST, ORIGINAL = "manifest.csv", ".extracted.csv"
"""The second holds the cells as they were extracted, so that the next run can tell which of them a person edited."""


class Manifest:
    """The rows so far, in a scratch database at `path`, so that memory does not grow with them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.kept = 0
        """How many of the merged rows are there only because they are a person's."""
        self.passed_on = 0
        """How many have what was typed for an earlier cut."""
        self._database = sqlite3.connect(path)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE figures (input, number, cause, rows, PRIMARY KEY (input, number));"
            "CREATE TABLE ids (id TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID;"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, place: tuple[int, int], cause: str, rows: list[dict[str, str]]) -> None:
        """Put one figure's rows in their place. Where the input holds a figure twice, the later ids are numbered."""
        count = "INSERT INTO ids VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET uses = uses + 1"
        for row in rows:
            self._database.execute(count, [row["id"]])
            [uses] = self._database.execute("SELECT uses FROM ids WHERE id = ?", [row["id"]]).fetchone()
            row["id"] += f"-copy{uses}" * (uses > 1)
        self._database.execute("REPLACE INTO figures VALUES (?, ?, ?, ?)", [*place, cause, json.dumps(rows)])

    def figures(self) -> Iterator[tuple[str, list[dict[str, str]]]]:
        """Each figure's rows, in order, after the kind of its error if it has one."""
        found = self._database.execute("SELECT cause, rows FROM figures ORDER BY input, number")
        return ((cause, json.loads(rows)) for cause, rows in found)

    def write(self, out: Path, panels: bool, answers: Answers | None = None) -> None:
        """Write the manifest into `out`. `answers` are further cells for the rows, by id."""
        columns, rows = self.merged(out, panels, bool(answers))
        if answers:
            added = [name for name in next(iter(answers.values())) if name not in columns]
            columns[3:3] = added  # beside the label
            rows = (row | answers.get(row.get("id", "").strip() or row.get("image", ""), {}) for row in rows)
        write_table(self._path.with_name(MANIFEST), rows, columns)
        write_table(self._path.with_name(ORIGINAL), self._rows(), ["id", *_EDITABLE])
        for name in (MANIFEST, ORIGINAL):
            self._path.with_name(name).replace(out / name)

    def merged(self, out: Path, panels: bool, for_answers: bool) -> tuple[list[str], Iterator[dict[str, str]]]:
        """The columns and rows, with what a person typed into the present manifest's rows of the same id."""
        earlier = read_table(out / MANIFEST) if (out / MANIFEST).exists() else []
        earlier = [_unsorted(row) if for_answers or SORTED_BY in row else row for row in earlier]
        original = {row["id"]: row for row in read_table(out / ORIGINAL)} if (out / ORIGINAL).exists() else {}
        if "title" not in next(iter(original.values()), _OURS):  # 0.2 wrote fewer columns, so these are the user's own
            earlier = [
                {f"input_{name}" if name in _SINCE_0_2 else name: cell for name, cell in row.items()} for row in earlier
            ]
        by_id = defaultdict(list)
        for row in earlier:
            by_id[row.get("id", "").strip()].append(row)
        ours = [*COLUMNS, *(PANEL_COLUMNS if panels else ())]
        typed = {
            row.get("id", "").strip()
            for row in earlier
            if row.get("parent") and _typed(row, original.get(row.get("id", ""), row))
        }
        recut = earlier_cuts(earlier if typed else [], (own for _, own in self.figures()), by_id.keys())
        recut = {new: old for new, old in recut.items() if old in typed}
        added = [name for row in earlier[:1] for name in row if name not in _OURS]

        def rows() -> Iterator[dict[str, str]]:
            self.kept, self.passed_on = 0, len(recut)
            for row in self._rows():
                if by_id.get(earlier_id := recut.get(row["id"], row["id"])):
                    before = by_id[earlier_id].pop(0)
                    # With no record of what was written, a difference counts as her edit, except in the terms of use.
                    terms = {
                        name: before.get(name, "") for name in ("licence", "licence_url", "retracted") if row.get(name)
                    }
                    row |= _typed(before, original.get(earlier_id, row | terms))
                yield row
            for name, left in by_id.items():
                for row in left:
                    if _typed(row, original.get(name, row)) or not (name in original if original else _ID.match(name)):
                        self.kept += 1
                        yield row

        return list(dict.fromkeys([*ours, *(PANEL_COLUMNS if typed else ()), *added])), rows()

    def _rows(self) -> Iterator[dict[str, str]]:
        return (row for _, rows in self.figures() for row in rows)


def is_extracted(path: Path) -> bool:
    """Whether `extract` wrote this manifest, whatever a person has added since."""
    return any(_ID.match(row.get("id", "")) for row in read_table(path))


def _unsorted(row: dict[str, str]) -> dict[str, str]:
    """A row less a model's answers, which are nobody's typing."""
    cells = without_answers(row) | {"error": row.get("error", "")}
    return {name: cell for name, cell in cells.items() if name != SORTED_BY}


def _typed(row: dict[str, str], original: dict[str, str]) -> dict[str, str]:
    """The cells that a person filled in, or changed from the `original` ones. Excel saves `true` as `TRUE`."""
    return {
        name: cell
        for name, cell in row.items()
        if (name not in _OURS and cell.strip())
        or (name in _EDITABLE and cell.strip() not in (before := original.get(name, "").strip(), _EXCEL.get(before)))
    }
