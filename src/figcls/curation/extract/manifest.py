"""Collect the manifest's rows on disk, and write them out together with all that a person typed into an earlier one."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from figcls.curation.extract.columns import COLUMNS, EDITABLE, MANIFEST, ORIGINAL, OUR_ID, PANEL_COLUMNS
from figcls.curation.extract.earlier import Earlier, spooled_table
from figcls.curation.extract.tasks import Position, Row, packed, unpacked
from figcls.data.tables import write_table
from figcls.runtime.journal import scratch_database

_TABLES = """
CREATE TABLE figures (position TEXT PRIMARY KEY, cause, rows);
CREATE TABLE ids (id TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID;
CREATE TABLE answers (id TEXT PRIMARY KEY, cells) WITHOUT ROWID;
"""


class Manifest:
    """The rows so far, in a database in the folder `scratch`, so that memory does not grow with them."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._database = scratch, scratch_database(scratch / "rows.db", _TABLES)
        self._answer_columns: list[str] = []

    def close(self) -> None:
        self._database.close()

    def add(self, position: Position, cause: str, rows: list[Row]) -> None:
        """Put one figure's `packed` rows in their position, in place of any that are there."""
        self._database.execute("REPLACE INTO figures VALUES (?, ?, ?)", [position, cause, json.dumps(rows)])

    def finish(self) -> Iterator[tuple[str, list[Row]]]:
        """Number the later ids of a figure that the input holds twice. Give each figure's kind of error, and rows."""
        count = "INSERT INTO ids VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET uses = uses + 1"
        for position, cause, rows in self._figures():
            ids = [row["id"] for row in rows]
            for row in rows:
                self._database.execute(count, [row["id"]])
                [uses] = self._database.execute("SELECT uses FROM ids WHERE id = ?", [row["id"]]).fetchone()
                row["id"] += f"-copy{uses}" * (uses > 1)
            if ids != [row["id"] for row in rows]:
                update = "UPDATE figures SET rows = ? WHERE position = ?"
                self._database.execute(update, [json.dumps(packed(rows)), position])
            yield cause, rows

    def answer(self, name: str, cells: dict[str, Any]) -> None:
        """Give further cells to the row with this id."""
        self._answer_columns = self._answer_columns or list(cells)
        self._database.execute("REPLACE INTO answers VALUES (?, ?)", [ascii(name), json.dumps(cells)])

    def to_answer(self, out: Path) -> Iterator[Row]:
        """The rows that have a picture, as `write` would give them now."""
        with closing(Earlier(out, self._scratch, for_answers=True)) as earlier:
            yield from (row for row in self._merged(earlier) if row.get("image"))

    def write(self, out: Path, panels: bool) -> Earlier:
        """Write the manifest into `out`, in place of the earlier one, which says how much was kept of it."""
        with closing(Earlier(out, self._scratch, bool(self._answer_columns))) as earlier:
            boxes = PANEL_COLUMNS if panels or earlier.has_typed_panels else ()
            columns = list(dict.fromkeys([*COLUMNS, *boxes, *earlier.added_columns]))
            columns[3:3] = [name for name in self._answer_columns if name not in columns]  # beside the label
            rows = self._merged(earlier)
            write_table(self._scratch / MANIFEST, map(self._answered, rows) if self._answer_columns else rows, columns)
        write_table(self._scratch / ORIGINAL, (row for *_, own in self._figures() for row in own), ["id", *EDITABLE])
        for name in (MANIFEST, ORIGINAL):
            (self._scratch / name).replace(out / name)
        return earlier

    def _figures(self) -> Iterator[tuple[Position, str, list[Row]]]:
        found = self._database.execute("SELECT * FROM figures ORDER BY position")
        return ((position, cause, unpacked(json.loads(rows))) for position, cause, rows in found)

    def _merged(self, earlier: Earlier) -> Iterator[Row]:
        for *_, rows in self._figures():
            yield from earlier.with_typing(rows)
        yield from earlier.left_over()

    def _answered(self, row: Row) -> dict[str, Any]:
        name = row.get("id", "").strip() or row.get("image", "")
        found = self._database.execute("SELECT cells FROM answers WHERE id = ?", [ascii(name)]).fetchone()
        return row | json.loads(found[0]) if found else row


def is_extracted(path: Path) -> bool:
    """Whether `extract` wrote this manifest, whatever a person has added since."""
    rows = spooled_table(path, path.parent if os.access(path.parent, os.W_OK) else None)
    return any(OUR_ID.match(row.get("id", "")) for row in rows)
