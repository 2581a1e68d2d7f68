"""The articles that were read from XML, so that a PDF of the same article adds only what they lack."""

import hashlib
import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from figcls.curation.extract.articles import Item
from figcls.curation.extract.places import Place
from figcls.curation.extract.store import text_file
from figcls.curation.extract.tasks import Position, Task, position
from figcls.data.images.formats import HEAD, identify
from figcls.documents.labels import label_key
from figcls.documents.records import Article
from figcls.runtime.journal import scratch_database

Known = dict[str, Any]
"""An article's `names`, its `archive`, the `keys` of its figures' labels, and by those the figures `lacking` a picture.

Each of the last is its position in the article, its row and the bold stretches of its caption.
"""
_TABLES = """
CREATE TABLE articles (position TEXT PRIMARY KEY, archive, known);
CREATE TABLE names (name, position, PRIMARY KEY (name, position)) WITHOUT ROWID;
"""


def remember(article: Article, place: Place, path: Path, items: Sequence[Item]) -> Known:
    keys = [label_key(item.row["figure_label"]) for item in items]
    uses, lacking = Counter(keys), {}
    for number, (key, item) in enumerate(zip(keys, items, strict=True)):
        if uses[key] == 1 and not identify((item.data or b"")[:HEAD]):
            text = {"fulltext_file": text_file(item.fulltext)[0]} if item.fulltext else {}
            lacking[key] = position(number), item.row | text, item.figure.bold
    return {"names": names_of(article, place, path), "archive": place.archive, "keys": list(uses), "lacking": lacking}


def names_of(article: Article, place: Place, path: Path) -> list[str]:
    """By what its two forms are matched: the file's path less its suffix, the DOI and the title."""
    title = re.sub(r"[\W_]", "", article.title).lower()
    return [name for name in (place.identity(path), article.doi.lower(), title * (len(title) > 25)) if name]


class Twins:
    """A database that one process fills and seals. From then on it never changes, so any machine may read it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._content = database, hashlib.sha256()

    @staticmethod
    def new(path: Path | None) -> "Twins":
        return Twins(scratch_database(path, _TABLES))

    @staticmethod
    def sealed(path: Path) -> "Twins":
        return Twins(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True))

    def close(self) -> None:
        self._database.close()

    def seal(self, path: Path) -> Path:
        """Close the file `path`, and name it after its content. A PDF's result holds as long as that name does."""
        self._database.commit()
        self.close()
        return path.rename(path.with_stem(self._content.hexdigest()))

    def add(self, start: Position, known: Known) -> None:
        text = json.dumps(known)
        self._content.update(f"{start}{text}".encode())
        self._database.execute("INSERT INTO articles VALUES (?, ?, ?)", [start, ascii(known["archive"]), text])
        self._database.executemany("REPLACE INTO names VALUES (?, ?)", [(ascii(n), start) for n in known["names"]])

    def find(self, names: Iterable[str], archive: str) -> tuple[Position, Known] | None:
        """The article of the first name that is known. Of several, that in the same archive, or else the last."""
        query = """SELECT position, known FROM names JOIN articles USING (position) WHERE name = ?
                   ORDER BY archive = ? DESC, position DESC LIMIT 1"""
        for name in names:
            if found := self._database.execute(query, [ascii(name), ascii(archive or None)]).fetchone():
                return found[0], json.loads(found[1])
        return None

    def has_all_of(self, pdf: Task) -> bool:
        """Whether the XML of a PDF's own name has figures and all their pictures, so that it need not be read."""
        twin = self.find([pdf.place().identity(Path(pdf.path))], pdf.archive)
        return twin is not None and bool(twin[1]["keys"]) and not twin[1]["lacking"]
