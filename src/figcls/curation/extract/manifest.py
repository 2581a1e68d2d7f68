"""Collect the manifest's rows on disk, and write them out together with all that a person typed into an earlier one."""

import json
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


class Manifest:
    """The rows so far, in a scratch database at `path`, so that memory does not grow with them."""

    def __init__(self, path: Path) -> None:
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

    def write(self, path: Path, panels: bool) -> int:
        """Write the manifest, and give the number of rows that were kept only because a person had filled them in.

        Labels, and columns that a person added, pass from the file's present rows to the new rows of the same id.
        """
        earlier = read_table(path) if path.exists() else []
        added = [name for name in earlier[0] if name not in _OURS] if earlier else []
        typed = defaultdict(list)
        for row in earlier:
            if any(row[name].strip() for name in added):
                typed[row.get("id", "").strip()].append(row)
        panels = panels or any(row.get("parent") for rows in typed.values() for row in rows)
        columns = dict.fromkeys([*COLUMNS, *(PANEL_COLUMNS if panels else ()), *added])

        def rows() -> Iterator[dict[str, str]]:
            for (cells,) in self._database.execute("SELECT cells FROM rows ORDER BY rowid"):
                row = json.loads(cells)
                if typed.get(row["id"]):
                    before = typed[row["id"]].pop(0)
                    row |= {name: before[name] for name in added}
                yield row
            for left in typed.values():
                yield from left

        write_table(path, rows(), list(columns))
        return sum(map(len, typed.values()))
