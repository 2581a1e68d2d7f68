"""Collect the manifest's rows on disk, and write them out together with all that a person typed into an earlier one."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from figcls.curation.extract.store import BOX
from figcls.data.tables import read_table, write_table

COLUMNS = (
    *("id", "image", "label", "article", "doi", "figure_id", "figure_label", "caption", "fulltext_file"),
    *("licence", "retracted", "group", "source", "error"),
)
PANEL_COLUMNS = ("parent", *BOX)
_OURS = {*COLUMNS, *PANEL_COLUMNS} - {"label"}
_EDITABLE = ("article", "doi", "figure_id", "figure_label", "caption", "licence", "retracted", "group")
_EXCEL = {"true": "TRUE", "false": "FALSE"}
_ID = re.compile("(fig|error)-[0-9a-f]{20}")

MANIFEST, ORIGINAL = "manifest.csv", ".extracted.csv"
"""The second holds the cells as they were extracted, so that the next run can tell which of them a person edited."""


class Manifest:
    """The rows so far, in a scratch database at `path`, so that memory does not grow with them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = sqlite3.connect(path)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE rows (cells TEXT); CREATE TABLE ids (id TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID;"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, row: dict[str, str]) -> None:
        """Append a row. Where the input holds a figure twice, the later ids are numbered."""
        count = "INSERT INTO ids VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET uses = uses + 1"
        self._database.execute(count, [row["id"]])
        [uses] = self._database.execute("SELECT uses FROM ids WHERE id = ?", [row["id"]]).fetchone()
        numbered = row if uses == 1 else row | {"id": f"{row['id']}-copy{uses}"}
        self._database.execute("INSERT INTO rows VALUES (?)", [json.dumps(numbered)])

    def write(self, out: Path, panels: bool) -> int:
        """Write the manifest into `out`, and give the number of rows that were kept only because they are a person's.

        What she typed passes from the present manifest's rows to the new rows of the same id.
        """
        earlier = read_table(out / MANIFEST) if (out / MANIFEST).exists() else []
        original = {row["id"]: row for row in read_table(out / ORIGINAL)} if (out / ORIGINAL).exists() else {}
        by_id = defaultdict(list)
        for row in earlier:
            by_id[row.get("id", "").strip()].append(row)
        ours = [*COLUMNS, *(PANEL_COLUMNS if panels else ())]
        with_parents = any(row.get("parent") and _typed(row, original.get(row.get("id", ""), row)) for row in earlier)
        added = [name for row in earlier[:1] for name in row if name not in _OURS]
        columns = list(dict.fromkeys([*ours, *(PANEL_COLUMNS if with_parents else ()), *added]))
        kept = 0

        def rows() -> Iterator[dict[str, str]]:
            nonlocal kept
            for row in self._rows():
                if by_id.get(row["id"]):
                    before = by_id[row["id"]].pop(0)
                    # With no record of what was written, a difference counts as her edit, except in the terms of use.
                    terms = {name: before.get(name, "") for name in ("licence", "retracted") if row.get(name)}
                    row |= _typed(before, original.get(row["id"], row | terms))
                yield row
            for name, left in by_id.items():
                for row in left:
                    if _typed(row, original.get(name, row)) or not (name in original if original else _ID.match(name)):
                        kept += 1
                        yield row

        write_table(self._path.with_name(MANIFEST), rows(), columns)
        write_table(self._path.with_name(ORIGINAL), self._rows(), ["id", *_EDITABLE])
        for name in (MANIFEST, ORIGINAL):
            self._path.with_name(name).replace(out / name)
        return kept

    def _rows(self) -> Iterator[dict[str, str]]:
        return (json.loads(cells) for (cells,) in self._database.execute("SELECT cells FROM rows ORDER BY rowid"))


def is_extracted(path: Path) -> bool:
    """Whether `extract` wrote this manifest, whatever a person has added since."""
    return any(_ID.match(row.get("id", "")) for row in read_table(path))


def _typed(row: dict[str, str], original: dict[str, str]) -> dict[str, str]:
    """The cells that a person filled in, or changed from the `original` ones. Excel saves `true` as `TRUE`."""
    return {
        name: cell
        for name, cell in row.items()
        if (name not in _OURS and cell.strip())
        or (name in _EDITABLE and cell.strip() not in (before := original.get(name, "").strip(), _EXCEL.get(before)))
    }
