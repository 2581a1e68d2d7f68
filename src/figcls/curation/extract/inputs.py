"""Walk the inputs in a fixed order, and tell articles, archives and plain images apart."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from figcls.curation.extract.articles import Item, failure, files_named, picture, read_xml
from figcls.curation.extract.pdfs import ATTACHMENT, NO_FIGURES, Pdf, Pdfs
from figcls.curation.extract.places import Place, folded, stem
from figcls.data.images.formats import SUFFIXES, is_image
from figcls.documents import xml_reader
from figcls.documents.archives import ARCHIVES, unpack
from figcls.errors import FigclsError
from figcls.runtime.files import entries, is_folder

SUPPORTED = "extract reads PDFs, JATS XML and Elsevier's XML (in folders, .tar.gz, .zip or .meca), and plain images."
UNPACKED = {*SUFFIXES, ".json", ".pdf", *xml_reader.SUFFIXES}
STRAY = "image beside an article that does not name it"


@dataclass
class Walk:
    """Iterate to get the items of `inputs`. Archives are unpacked into `scratch`, one at a time.

    PDFs come last, so that it is known which articles are there as XML. Their items' `place` keeps the inputs' order.
    """

    inputs: Sequence[Path]
    out: Path
    scratch: Path
    pdfs: Pdfs
    sources: int = 0
    """How many articles, archives and plain images were met."""
    read: Counter[str] = field(default_factory=Counter)
    passed_over: Counter[str] = field(default_factory=Counter)
    """The files that give no row, by cause."""
    _waiting: list[Pdf] = field(default_factory=list)
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def __iter__(self) -> Iterator[Item]:
        for item in self._items():
            yield item if item.place[0] else self._placed(item)

    def _placed(self, item: Item) -> Item:
        return replace(item, place=(next(self._numbers), 0))

    def _items(self) -> Iterator[Item]:
        for path in self.inputs:
            if path.is_dir():
                yield from self._folder(Place(path, path.name), path, frozenset())
            elif _is_xml(path):
                place = Place(path.parent, path.parent.name)
                yield from self._article(place, path, place.name(path), [])
            else:
                yield from self._file(Place(path.parent), path, asked_for=True)
        yield from self.pdfs.items(self._waiting)
        self.passed_over += self.pdfs.counts
        self.read += Counter({"PDF": self.pdfs.read})

    def _folder(self, place: Place, folder: Path, named: frozenset[str], complete: bool = False) -> Iterator[Item]:
        """`named` holds the stems of the files of the articles above, `complete` if they have all pictures."""
        try:
            found = entries(folder)
        except FigclsError:
            yield _error(place, folder, f"The folder {place.name(folder)} cannot be listed.")
            return
        articles, own = [], set()
        for path in (folder / entry.name for entry in found if _is_xml(Path(entry.name)) and not is_folder(entry)):
            if (stems := files_named(place, path)) is None:
                self.passed_over["XML that is no article"] += 1
            else:
                articles.append(path)
                own |= stems
        named, lacking = named | own if own else named, list[Path]()
        for path in articles:
            yield from self._article(
                place, path, self._article_name(place, folder if len(articles) == 1 else path), lacking
            )
        complete = not lacking if articles else complete
        for entry in found:
            path, base = folder / entry.name, folded(stem(entry.name))
            if is_folder(entry):
                if not place.holds(path):
                    yield _error(place, path, place.leads_out(path))
                elif not entry.is_symlink() and path != self.out:  # A link's target is walked under its own name.
                    yield from self._folder(place, path, named, complete)
            elif _is_xml(path) or (path.suffix == ".json" and path.stem in (article.stem for article in articles)):
                continue
            elif _is_pdf(path) and not (base in named and complete):
                self._wait(place, path, attached=base in named)
            elif base in named or _is_a_size_of(base, named):
                self.passed_over[ATTACHMENT] += path.suffix.lower() not in SUFFIXES or _is_pdf(path)
            elif not articles or (_is_archive(path) and not self._unpacked(place)):
                yield from self._file(place, path)
            else:
                self.passed_over[STRAY if path.suffix.lower() in SUFFIXES else _kind(path)] += 1

    def _article(self, place: Place, path: Path, name: str, lacking: list[Path]) -> Iterator[Item]:
        """`path` is added to `lacking` if a PDF might have more to give."""
        self.sources += 1
        for article, found in read_xml(place, path, name):
            items = list(map(self._placed, found))
            if not article or not self.pdfs.remember(article, path, items):
                lacking.append(path)
            self.read["XML article"] += bool(article and items)
            self.passed_over[NO_FIGURES] += not items
            yield from items

    def _wait(self, place: Place, path: Path, attached: bool = False) -> None:
        self.sources += 1
        name = place.name(path) if self._unpacked(place) else path.relative_to(place.root).as_posix()
        self._waiting.append(Pdf(place, path, name, next(self._numbers), attached))

    def _article_name(self, place: Place, path: Path) -> str:
        """The way to an article from the input folder. A package that holds one folder stands for that folder."""
        if self._unpacked(place):
            alone = path.parent == place.root and path.is_dir() and sum(map(is_folder, entries(place.root))) == 1
            alone &= not any(
                files_named(place, Path(entry)) is not None for entry in entries(place.root) if _is_xml(Path(entry))
            )
            return place.prefix if alone else place.name(path)
        return place.prefix if path == place.root else path.relative_to(place.root).as_posix()

    def _unpacked(self, place: Place) -> bool:
        return place.root.is_relative_to(self.scratch)

    def _file(self, place: Place, path: Path, asked_for: bool = False) -> Iterator[Item]:
        if _is_archive(path):
            self.sources += 1
            yield from self._archive(place, path)
        elif _is_pdf(path):
            self._wait(place, path)
        elif path.suffix.lower() in SUFFIXES or (place.holds(path) and is_image(path)):
            self.sources += 1
            self.read["image"] += 1
            yield picture(place, path, {})
        elif asked_for:
            yield _error(place, path, f"{place.name(path)} is neither an article nor an image. {SUPPORTED}")
        else:
            self.passed_over[_kind(path)] += 1

    def _archive(self, place: Place, path: Path) -> Iterator[Item]:
        name = path.name if self._unpacked(place) else path.relative_to(place.root).as_posix()
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            try:
                if self._unpacked(place):
                    raise FigclsError(f"{place.name(path)} is an archive inside an archive. Unpack the outer one.")
                place.check(path)
                if not path.is_file():
                    raise FigclsError(f"{name} is not a file.")
                unpack(path, name, Path(folder), UNPACKED)
            except FigclsError as error:
                yield failure({"article": name, "source": place.name(path)}, error, "unreadable archive")
                return
            before, outside, self._waiting, empty = self.sources, self._waiting, [], True
            for item in self._folder(Place(Path(folder), name), Path(folder), frozenset()):
                empty = False
                yield item
            inside, self._waiting = self._waiting, outside
            yield from self.pdfs.items(inside)
            if empty and self.sources == before:
                yield _error(place, path, f"{name} holds no article and no image. {SUPPORTED}")


def _is_xml(path: Path) -> bool:
    return path.name.lower().endswith(xml_reader.SUFFIXES)


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def _is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVES)


def _is_a_size_of(base: str, named: frozenset[str]) -> bool:
    """Elsevier's `gr1` comes as `gr1_lrg` and `1-s2.0-S0000-gr1` too."""
    return (base.rpartition("-")[2] if base.startswith("1-s2.0-") else base).removesuffix("_lrg") in named


def _kind(path: Path) -> str:
    return f"{path.suffix.lower()[:12]} file" if path.suffix else "file without a suffix"


def _error(place: Place, path: Path, message: str) -> Item:
    return failure({"source": place.name(path)}, message, "unreadable file")
