"""What passes between the walk and a worker: a task for one file, and what was found in it. JSON can hold both."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from figcls.curation.extract.places import Place
from figcls.runtime.journal import Watched

Row = dict[str, str]
Position = str
"""Sorts as the inputs do. That of a figure begins with that of its file, and that with its archive's."""
Kind = Literal["article", "archive", "pdf", "other", "error"]

TWIN, ATTACHMENT, NO_FIGURES = "PDF of an article read from XML", "attachment of an article", "article without figures"
SUPPORTED = "extract reads PDFs, JATS XML and Elsevier's XML (in folders, .tar.gz, .zip or .meca), and plain images."


def position(number: int) -> Position:
    return f"{number:010x}"


class Task(NamedTuple):
    kind: Kind
    root: str
    prefix: str
    archive: str
    path: str
    name: str = ""
    """What the manifest calls the article. For an error, the message."""
    asked_for: bool = False
    """Whether the user named this very file."""
    attached: bool = False
    """Whether an article's XML names it, as it does its own PDF and its supplements."""

    @staticmethod
    def of(kind: Kind, place: Place, path: Path, name: str = "", **flags: bool) -> "Task":
        return Task(kind, str(place.root), place.prefix, place.archive, str(path), name, **flags)

    def place(self, watched: Watched | None = None) -> Place:
        return Place(Path(self.root), self.prefix, self.archive, Watched() if watched is None else watched)


@dataclass
class Found:
    """What one file gave. Its pictures and texts are in the store by now. Positions count from the file."""

    figures: list[tuple[Position, str, list[Row]]] = field(default_factory=list)
    """Each with the kind of its error, if any, and its `packed` rows."""
    articles: list[tuple[Position, dict[str, Any]]] = field(default_factory=list)
    """What a PDF must know of the articles that were read from XML."""
    pdfs: list[tuple[Position, Task]] = field(default_factory=list)
    """They wait until all XML has been read."""
    sources: int = 0
    """How many articles, archives and plain images were met."""
    read: dict[str, int] = field(default_factory=dict)
    """The inputs that gave rows, by kind."""
    passed_over: dict[str, int] = field(default_factory=dict)
    """Those that gave none, by cause."""
    links: list[str] | None = None
    """For an article's XML, the stems of the files that it names."""
    complete: bool = False
    """For that too, whether it has figures and all their pictures."""

    def add(self, start: Position, part: "Found") -> None:
        """Take in what a file of an archive gave, or an article of a file."""
        self.figures += [(start + own, cause, rows) for own, cause, rows in part.figures]
        self.articles += [(start + own, article) for own, article in part.articles]
        self.pdfs += [(start + own, Task(*task)) for own, task in part.pdfs]
        self.sources += part.sources
        self.read = Counter(self.read) + Counter(part.read)
        self.passed_over = Counter(self.passed_over) + Counter(part.passed_over)


def packed(rows: list[Row]) -> list[Row]:
    """A figure's rows, the later ones without the cells that the first has too, such as the long caption."""
    return rows[:1] + [{name: cell for name, cell in row.items() if cell != rows[0][name]} for row in rows[1:]]


def unpacked(rows: list[Row]) -> list[Row]:
    return [rows[0] | row for row in rows]
