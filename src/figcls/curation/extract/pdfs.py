"""The items of PDFs, less the figures that an article's XML has given already."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from figcls.curation.extract.articles import PAGE_BOX, Item, failure, pdf_items
from figcls.curation.extract.places import Place, folded
from figcls.curation.extract.store import text_file
from figcls.data.images.formats import HEAD, identify
from figcls.documents.labels import label_key
from figcls.documents.pdf.reader import MOST_BYTES, PdfReader
from figcls.documents.records import Article
from figcls.errors import FigclsError
from figcls.runtime.hashing import hash_bytes
from figcls.runtime.threads import CORES, in_threads

TWIN, ATTACHMENT, NO_FIGURES = "PDF of an article read from XML", "attachment of an article", "article without figures"
MOST_WORKERS = 16


@dataclass
class Pdf:
    """A file that waits until all XML has been read."""

    place: Place
    path: Path
    name: str
    number: int
    """Its place among the inputs."""
    attached: bool
    """Whether an article's XML names it, as it does its own PDF and its supplements."""


@dataclass
class Known:
    """An article that was read from XML."""

    keys: set[str]
    """Of its figures' labels."""
    lacking: dict[str, Item]
    """The figures without a picture, by those."""


@dataclass
class Pdfs:
    reader: PdfReader = field(default_factory=PdfReader)
    known: dict[str, Known] = field(default_factory=dict)
    """By DOI, by title and by the file's path less its suffix."""
    counts: Counter[str] = field(default_factory=Counter)
    """Of the files that gave no row, by cause."""
    read: int = 0

    def remember(self, article: Article, path: Path, items: Sequence[Item]) -> bool:
        """Note an article that was read from XML, and say whether it has figures and all their pictures."""
        labels = Counter(label_key(item.row["figure_label"]) for item in items)
        known = Known(set(labels), {})
        for item in items:
            if labels[key := label_key(item.row["figure_label"])] == 1 and not identify((item.data or b"")[:HEAD]):
                text = {"fulltext_file": text_file(item.fulltext)[0]} if item.fulltext else {}
                known.lacking[key] = Item(item.row | text, place=item.place, figure=item.figure)
        self.known |= dict.fromkeys(_names(article, path), known)
        return bool(items) and not known.lacking

    def items(self, pdfs: Iterable[Pdf]) -> Iterator[Item]:
        with closing(in_threads(self._read, filter(self._is_needed, pdfs), min(CORES, MOST_WORKERS), ahead=2)) as done:
            for pdf, article, items in done:
                yield from self._new(pdf, article, [replace(i, place=(pdf.number, n)) for n, i in enumerate(items)])

    def _is_needed(self, pdf: Pdf) -> bool:
        twin = self.known.get(_stem(pdf.path))
        if twin and twin.keys and not twin.lacking:
            self.counts[TWIN] += 1
        return not twin or not twin.keys or bool(twin.lacking)

    def _read(self, pdf: Pdf) -> tuple[Pdf, Article | None, list[Item]]:
        source = pdf.place.name(pdf.path)
        try:
            data = pdf.place.read(pdf.path, MOST_BYTES)
            (article,) = self.reader.read(data, source)
        except FigclsError as error:
            return pdf, None, [failure({"article": pdf.name, "source": source}, error, "unreadable file")]
        return pdf, article, pdf_items(article, pdf.name, source, hash_bytes(data, 20))

    def _new(self, pdf: Pdf, article: Article | None, items: list[Item]) -> list[Item]:
        twin = next(filter(None, map(self.known.get, _names(article, pdf.path))), None) if article else None
        if twin:
            items, cause = list(filter(None, (_for_twin(item, twin) for item in items))), TWIN
        else:
            items, cause = ([], ATTACHMENT) if pdf.attached else (items, NO_FIGURES)
        self.counts[cause] += not items
        self.read += bool(article and items)
        return items


def _for_twin(item: Item, twin: Known) -> Item | None:
    """The XML's row with this picture, if it lacks one; the item itself, if the XML has no such figure."""
    key = label_key(item.row["figure_label"])
    if item.data and (lacking := twin.lacking.pop(key, None)):
        row = {name: cell for name, cell in lacking.row.items() if name != "error"}
        row |= {name: item.row[name] for name in ("source", "page", *PAGE_BOX)}
        figure = replace(lacking.figure, letters=item.figure.letters, images=item.figure.images)
        return Item(row, item.data, place=lacking.place, figure=figure)
    if item.data and twin.keys.isdisjoint({key, ""}):
        twin.keys.add(key)
        return item
    return None


def _names(article: Article, path: Path) -> list[str]:
    title = re.sub(r"[\W_]", "", article.title).lower()
    return [name for name in (_stem(path), article.doi.lower(), title * (len(title) > 25)) if name]


def _stem(path: Path) -> str:
    return folded(str(path.with_suffix("")))
