"""The figures of PDFs, less those that an article's XML has given already."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from figcls.curation.extract.articles import PAGE_BOX, Item, failure, pdf_items
from figcls.curation.extract.tasks import ATTACHMENT, NO_FIGURES, TWIN, Found, Position, Row, Task, position
from figcls.curation.extract.twins import Known, Twins, names_of
from figcls.documents.labels import label_key
from figcls.documents.pdf.reader import MOST_BYTES, PdfReader
from figcls.errors import FigclsError
from figcls.runtime.hashing import hash_bytes
from figcls.runtime.journal import Journal, Watched, scratch_database

UNREADABLE = "unreadable"
_TABLES = """
CREATE TABLE waiting (position TEXT PRIMARY KEY, task) WITHOUT ROWID;
CREATE TABLE supplied (twin, key, PRIMARY KEY (twin, key)) WITHOUT ROWID;
"""


@dataclass
class Supplied:
    """What one PDF gave."""

    twin: Position | None
    """That of the same article in XML."""
    cause: str
    """Why it is passed over if it gives no row, or else `UNREADABLE`."""
    figures: list[tuple[str, Position | None, str, list[Row]]]
    """Each with its label's key, the position of the XML's figure that it completes, its kind of error and its rows."""


class Pdfs:
    """The PDFs that wait until all XML has been read, and what they must know of that, in the folder `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._database, self._file = scratch_database(scratch / "pdfs.db", _TABLES), scratch / "twins.db"
        self._twins = Twins.new(self._file)

    def close(self) -> None:
        self._database.close()
        self._twins.close()

    def note(self, start: Position, found: Found) -> None:
        for own, article in found.articles:
            self._twins.add(start + own, article)
        for own, task in found.pdfs:
            self._database.execute("INSERT INTO waiting VALUES (?, ?)", [start + own, json.dumps(task)])

    def read(
        self, journal: Journal, do: Callable[[tuple[Task, str], Watched], Any]
    ) -> Iterator[tuple[Position, Found]]:
        """What each gives. A figure with the position of an earlier one takes its place."""
        twins = str(self._twins.seal(self._file))
        waiting = self._database.execute("SELECT * FROM waiting ORDER BY position")
        for start, result in journal.map(do, ((start, (Task(*json.loads(task)), twins)) for start, task in waiting)):
            pdf = Supplied(**result)
            figures = [
                (completed or start + position(number), cause, rows)
                for number, (key, completed, cause, rows) in enumerate(pdf.figures)
                if pdf.twin is None or self._is_first(pdf.twin, key)
            ]
            read = {"PDF": 1} if figures and pdf.cause != UNREADABLE else {}
            yield "", Found(figures, read=read, passed_over={} if figures else {pdf.cause: 1})

    def _is_first(self, twin: Position, key: str) -> bool:
        """Of several PDFs of one article, the first that has a figure supplies it."""
        return self._database.execute("INSERT OR IGNORE INTO supplied VALUES (?, ?)", [twin, key]).rowcount == 1


def read_pdf(
    task: Task, watched: Watched, reader: PdfReader, twins: Twins
) -> tuple[Position | None, str, list[tuple[str, Position | None, Item]]]:
    """The fields of what is `Supplied`, with items that are yet to be stored."""
    place, path = task.place(watched), Path(task.path)
    if twins.has_all_of(task):
        return None, TWIN, []
    source = place.name(path)
    try:
        data = place.read(path, MOST_BYTES)
        (article,) = reader.read(data, source)
    except FigclsError as error:
        watched.distrust()  # the machine may have been at fault, as when a job is cancelled and the reader dies first
        unread = failure({"article": task.name, "source": source}, error, "unreadable file")
        return (None, ATTACHMENT, []) if task.attached else (None, UNREADABLE, [("", None, unread)])
    items = pdf_items(article, task.name, source, hash_bytes(data, 20))
    if twin := twins.find(names_of(article, place, path), task.archive):
        return twin[0], TWIN, list(filter(None, (_for_twin(item, *twin) for item in items)))
    return (None, ATTACHMENT, []) if task.attached else (None, NO_FIGURES, [("", None, item) for item in items])


def _for_twin(item: Item, start: Position, twin: Known) -> tuple[str, Position | None, Item] | None:
    """The XML's row with this picture, if it lacks one; the item itself, if the XML has no such figure."""
    key = label_key(item.row["figure_label"])
    if item.data and (lacking := twin["lacking"].pop(key, None)):
        own, cells, bold = lacking
        row = {name: cell for name, cell in cells.items() if name != "error"}
        row |= {name: item.row[name] for name in ("source", "page", *PAGE_BOX)}
        figure = replace(item.figure, caption=row["caption"], bold=tuple(map(tuple, bold)))
        return key, start + own, Item(row, item.data, figure=figure)
    if item.data and {key, ""}.isdisjoint(twin["keys"]):
        twin["keys"].append(key)
        return key, None, item
    return None
