"""The manifest of an earlier run, from which all that a person typed passes to the new rows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from figcls.curation.extract.columns import EDITABLE, MANIFEST, ORIGINAL, OUR_ID, OURS, SINCE_0_2
from figcls.curation.extract.recut import earlier_cuts, figure_of
from figcls.curation.extract.tasks import Row
from figcls.data.columns import SORTED_BY, without_answers
from figcls.data.tables import Rows, load_table
from figcls.runtime.journal import scratch_database
from figcls.runtime.spool import Spool

_EXCEL = {"true": "TRUE", "false": "FALSE"}
_TABLES = """
CREATE TABLE earlier (number INTEGER PRIMARY KEY, id, figure, taken DEFAULT 0);
CREATE INDEX by_id ON earlier (id);
CREATE INDEX by_figure ON earlier (figure);
CREATE TABLE original (id TEXT PRIMARY KEY, number) WITHOUT ROWID;
"""


class Earlier:
    """The manifest that is in `out` now, if any. Its rows wait in the folder `scratch`, and not in memory."""

    def __init__(self, out: Path, scratch: Path, for_answers: bool) -> None:
        self._table, self._originals = (spooled_table(out / name, scratch) for name in (MANIFEST, ORIGINAL))
        self._for_answers = for_answers
        self._is_from_0_2 = bool(self._originals) and "title" not in self._originals[0]
        (scratch / "earlier.db").unlink(missing_ok=True)
        self._database = scratch_database(scratch / "earlier.db", _TABLES)
        originals = ((ascii(row["id"]), number) for number, row in enumerate(self._originals))
        self._database.executemany("REPLACE INTO original VALUES (?, ?)", originals)
        self.has_typed_panels = False
        for number in range(len(self._table)):
            name = (row := self._row(number)).get("id", "").strip()
            self._database.execute(
                "INSERT INTO earlier VALUES (?, ?, ?, 0)", [number, ascii(name), ascii(figure_of(name))]
            )
            self.has_typed_panels = self.has_typed_panels or self._is_typed_panel(row)
        self.added_columns = [name for name in self._row(0) if name not in OURS] if self._table else []
        self.kept = 0
        """How many rows are there only because they are a person's."""
        self.passed_on = 0
        """How many have what was typed for an earlier cut."""

    def close(self) -> None:
        self._database.close()

    def with_typing(self, rows: list[Row]) -> list[Row]:
        """A figure's new rows, with what was typed into those of the same id, or into an earlier cut of them."""
        if not self._table:
            return rows
        recut = self._recut(rows) if self.has_typed_panels else {}
        self.passed_on += len(recut)
        for row in rows:
            name, query = recut.get(row["id"], row["id"]), "SELECT min(number) FROM earlier WHERE id = ? AND NOT taken"
            if (number := self._database.execute(query, [ascii(name)]).fetchone()[0]) is not None:
                self._database.execute("UPDATE earlier SET taken = 1 WHERE number = ?", [number])
                before = self._row(number)
                # With no record of what was written, a difference counts as her edit, except in the terms of use.
                terms = {own: before.get(own, "") for own in ("licence", "licence_url", "retracted") if row.get(own)}
                row |= _typed(before, self._original(name) or row | terms)
        return rows

    def left_over(self) -> Iterator[Row]:
        """After all the new rows: those that none of them stands for, if a person filled them in or added them."""
        for [number] in self._database.execute("SELECT number FROM earlier WHERE NOT taken ORDER BY number"):
            original = self._original(name := (row := self._row(number)).get("id", "").strip())
            if _typed(row, original or row) or not (original if self._originals else OUR_ID.match(name)):
                self.kept += 1
                yield row

    def _recut(self, rows: list[Row]) -> dict[str, str]:
        query = "SELECT number FROM earlier WHERE figure = ? ORDER BY number"
        earlier = [self._row(number) for [number] in self._database.execute(query, [ascii(figure_of(rows[0]["id"]))])]
        typed = {row["id"].strip() for row in earlier if self._is_typed_panel(row)}
        return {new: old for new, old in earlier_cuts(earlier, rows).items() if old in typed} if typed else {}

    def _is_typed_panel(self, row: Row) -> bool:
        return bool(row.get("parent") and _typed(row, self._original(row.get("id", "")) or row))

    def _row(self, number: int) -> Row:
        row = self._table[number]
        row = _unsorted(row) if self._for_answers or SORTED_BY in row else row
        if self._is_from_0_2:  # it wrote fewer columns, so these are the user's own
            return {f"input_{name}" if name in SINCE_0_2 else name: cell for name, cell in row.items()}
        return row

    def _original(self, name: str) -> Row | None:
        found = self._database.execute("SELECT number FROM original WHERE id = ?", [ascii(name)]).fetchone()
        return self._originals[found[0]] if found else None


def spooled_table(path: Path, folder: Path | None) -> Rows:
    """The rows of a table, which lie in `folder`. One that does not exist has none."""
    return load_table(path, new_list=partial(Spool, folder))[0] if path.exists() else []


def _unsorted(row: Row) -> Row:
    """A row less a model's answers, which are nobody's typing."""
    cells = without_answers(row) | {"error": row.get("error", "")}
    return {name: cell for name, cell in cells.items() if name != SORTED_BY}


def _typed(row: Row, original: Row) -> Row:
    """The cells that a person filled in, or changed from the `original` ones. Excel saves `true` as `TRUE`."""
    return {
        name: cell
        for name, cell in row.items()
        if (name not in OURS and cell.strip())
        or (name in EDITABLE and cell.strip() not in (before := original.get(name, "").strip(), _EXCEL.get(before)))
    }
