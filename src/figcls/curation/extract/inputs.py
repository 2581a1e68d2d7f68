"""Walk the inputs in a fixed order, and tell articles, archives and plain images apart."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from figcls.curation.extract.articles import Item, files_named, picture, read_article
from figcls.curation.extract.places import Place, folded, stem
from figcls.data.images.formats import SUFFIXES, is_image
from figcls.documents.archives import ARCHIVES, unpack
from figcls.documents.readers import READERS, reader_for
from figcls.errors import FigclsError
from figcls.runtime.files import entries, is_folder

SUPPORTED = "extract reads JATS XML articles (in folders, .tar.gz or .zip packages) and plain images."
UNPACKED = {*SUFFIXES, ".json", *(suffix for reader in READERS for suffix in reader.suffixes)}


@dataclass
class Walk:
    """Iterate to get the items of `inputs`. Archives are unpacked into `scratch`, one at a time."""

    inputs: Sequence[Path]
    out: Path
    scratch: Path
    sources: int = 0
    """How many articles, archives and plain images were met."""
    strays: int = 0
    """How many images lie beside an article that does not name them."""

    def __iter__(self) -> Iterator[Item]:
        for path in self.inputs:
            if path.is_dir():
                yield from self._folder(Place(path, path.name), path, frozenset())
            elif reader := reader_for(path.name):
                self.sources += 1
                place = Place(path.parent, path.parent.name)
                yield from read_article(reader, place, path, place.name(path))
            else:
                yield from self._file(Place(path.parent), path, asked_for=True)

    def _folder(self, place: Place, folder: Path, named: frozenset[str]) -> Iterator[Item]:
        """`named` holds the stems of the files that belong to articles in the folders above."""
        try:
            found = entries(folder)
        except FigclsError:
            yield _error(place, folder, f"The folder {place.name(folder)} cannot be listed.")
            return
        articles, own = {}, set()
        for entry in found:
            if (reader := reader_for(entry.name)) and not is_folder(entry):
                stems = files_named(reader, place, folder / entry.name)
                if stems is not None:
                    articles[entry.name] = reader
                    own |= stems
        named = named | own if own else named
        self.sources += len(articles)
        for name, reader in articles.items():
            where = folder if len(articles) == 1 else folder / name
            yield from read_article(reader, place, folder / name, self._article_name(place, where))
        for entry in found:
            path = folder / entry.name
            if is_folder(entry):
                if not place.holds(path):
                    yield _error(place, path, place.leads_out(path))
                elif not entry.is_symlink() and path != self.out:  # A link's target is walked under its own name.
                    yield from self._folder(place, path, named)
            elif reader_for(entry.name) or folded(stem(entry.name)) in named:
                continue
            elif not articles or (_is_archive(path) and not self._unpacked(place)):
                yield from self._file(place, path)
            else:
                self.strays += path.suffix.lower() in SUFFIXES

    def _article_name(self, place: Place, path: Path) -> str:
        """The way to an article from the input folder. A package that holds one folder stands for that folder."""
        if self._unpacked(place):
            alone = path.parent == place.root and path.is_dir() and len(entries(place.root)) == 1
            return place.prefix if alone else place.name(path)
        return place.prefix if path == place.root else path.relative_to(place.root).as_posix()

    def _unpacked(self, place: Place) -> bool:
        return place.root.is_relative_to(self.scratch)

    def _file(self, place: Place, path: Path, asked_for: bool = False) -> Iterator[Item]:
        if _is_archive(path):
            self.sources += 1
            yield from self._archive(place, path)
        elif path.suffix.lower() in SUFFIXES or (place.holds(path) and is_image(path)):
            self.sources += 1
            yield picture(place, path, {})
        elif path.suffix.lower() == ".pdf":
            yield _error(place, path, f"{place.name(path)} is a PDF, which is not read. {SUPPORTED}")
        elif asked_for:
            yield _error(place, path, f"{place.name(path)} is neither an article nor an image. {SUPPORTED}")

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
                yield Item({"article": name, "source": place.name(path), "error": str(error)})
                return
            before, empty = self.sources, True
            for item in self._folder(Place(Path(folder), name), Path(folder), frozenset()):
                empty = False
                yield item
            if empty and self.sources == before:
                yield _error(place, path, f"{name} holds no article and no image. {SUPPORTED}")


def _is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVES)


def _error(place: Place, path: Path, message: str) -> Item:
    return Item({"source": place.name(path), "error": message})
