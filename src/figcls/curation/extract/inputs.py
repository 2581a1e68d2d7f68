"""Walk the inputs in a fixed order, and tell articles, archives and plain images apart by their names."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from figcls.curation.extract.articles import is_article
from figcls.curation.extract.places import Place, folded, stem
from figcls.curation.extract.tasks import ATTACHMENT, Found, Position, Task, position
from figcls.data.images.formats import SUFFIXES
from figcls.documents import xml_reader
from figcls.documents.archives import ARCHIVES
from figcls.errors import FigclsError
from figcls.runtime.files import entries, is_folder
from figcls.runtime.journal import Journal, Watched, scratch_database
from figcls.runtime.spool import Spool

STRAY = "image beside an article that does not name it"
BATCH = 8
"""Files in one message to a worker. An article takes only some milliseconds unless its figures are cut."""
_TABLES = """
CREATE TABLE articles (folder, stem, complete, PRIMARY KEY (folder, stem)) WITHOUT ROWID;
CREATE TABLE links (folder, stem, PRIMARY KEY (folder, stem)) WITHOUT ROWID;
"""


@dataclass
class Listing:
    """Files of one folder, besides its XML, each after its number in the walk."""

    place: Place
    folder: Path
    owners: tuple[int, ...]
    """The numbers of the folders on the way to it that hold XML, from the nearest. Its own is always the first."""
    files: list[tuple[int, str]]


class Walk:
    """Has `do` run on each file through `journal`. What it must remember lies in the folder `scratch`, or in memory.

    Articles come first, because they say which other files are their figures and attachments.
    """

    def __init__(
        self, journal: Journal, do: Callable[[Task, Watched], Any], scratch: Path | None = None, out: Path | None = None
    ) -> None:
        self._journal, self._do, self._out, self._numbers = journal, do, out, count()
        self._database = scratch_database(scratch and scratch / "walk.db", _TABLES)
        self._later: Any = Spool(scratch) if scratch else []
        self._passed_over = Counter[str]()

    def inputs(self, paths: Iterable[Path]) -> Iterator[tuple[Position, Found]]:
        """What each file of the user's files and folders gives, in no order but that of the positions."""
        return self._found(task for path in paths for task in self._input(path))

    def archive(self, place: Place) -> Iterator[tuple[Position, Found]]:
        """The same, for an unpacked archive."""
        return self._found(self._folder(place, place.root, ()))

    def _found(self, first: Iterable[tuple[tuple[int, int], Task]]) -> Iterator[tuple[Position, Found]]:
        with closing(self._database):
            tagged = (((*numbers, task), task) for numbers, task in first)
            for (number, folder, task), result in self._journal.map(self._do, tagged, BATCH):
                self._note(folder, task, found := Found(**result))
                yield position(number), found
            rest = (task for listing in self._later for task in self._files(listing))
            for number, result in self._journal.map(self._do, rest, BATCH):
                yield position(number), Found(**result)
        yield "", Found(passed_over=self._passed_over)

    def _input(self, path: Path) -> Iterator[tuple[tuple[int, int], Task]]:
        if path.is_dir():
            yield from self._folder(Place(path, path.name), path, ())
            return
        number = next(self._numbers)
        if _is_xml(path.name):
            place = Place(path.parent, path.parent.name)
            yield (number, number), Task.of("article", place, path, place.name(path), asked_for=True)
        else:
            yield (number, number), _file(Place(path.parent), path)._replace(asked_for=True)

    def _folder(self, place: Place, folder: Path, above: tuple[int, ...]) -> Iterator[tuple[tuple[int, int], Task]]:
        """The tasks for the XML in and below a folder, each after its number and its folder's. Other files wait."""
        own = next(self._numbers)
        try:
            found = [(entry.name, is_folder(entry), entry.is_symlink()) for entry in entries(folder)]
        except FigclsError:
            yield (own, own), Task.of("error", place, folder, f"The folder {place.name(folder)} cannot be listed.")
            return
        xml = [name for name, inner, _ in found if _is_xml(name) and not inner]
        alone = len(xml) < 2 or len(list(islice(_articles(place, folder, xml), 2))) < 2
        for path in map(folder.joinpath, xml):
            name = _article_name(place, folder if alone else path)
            yield (next(self._numbers), own), Task.of("article", place, path, name)
        listing = Listing(place, folder, (own, *above), [])
        for name, inner, is_link in found:
            if not inner:
                listing.files += [] if _is_xml(name) else [(next(self._numbers), name)]
            elif not is_link and folder / name != self._out:
                yield from self._folder(place, folder / name, listing.owners if xml else above)
            elif not place.holds(path := folder / name):  # If it does, the target is walked under its own name.
                yield (next(self._numbers), own), Task.of("error", place, path, place.leads_out(path))
        if listing.files:
            self._later.append(listing)

    def _note(self, folder: int, task: Task, found: Found) -> None:
        if found.links is not None:
            keep = "INSERT INTO articles VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET complete = complete AND ?3"
            self._database.execute(keep, [folder, ascii(Path(task.path).stem), found.complete])
            links = [(folder, ascii(link)) for link in found.links]
            self._database.executemany("INSERT OR IGNORE INTO links VALUES (?, ?)", links)

    def _files(self, listing: Listing) -> Iterator[tuple[int, Task]]:
        """The tasks for those of a folder's files that no article has used or named."""
        place, own, ask = listing.place, listing.owners[0], self._database.execute
        states = [ask("SELECT min(complete) FROM articles WHERE folder = ?", [n]).fetchone()[0] for n in listing.owners]
        has_articles, complete = states[0] is not None, next((state for state in states if state is not None), False)

        def has(table: str, folders: Iterable[int], name: str) -> bool:
            query = f"SELECT 1 FROM {table} WHERE folder = ? AND stem = ?"
            return any(ask(query, [folder, ascii(name)]).fetchone() for folder in folders)

        for number, name in listing.files:
            if name.endswith(".json") and has("articles", [own], name.removesuffix(".json")):
                continue
            base, suffix = folded(stem(name)), _suffix(name)
            named = has("links", listing.owners, base)
            if suffix == ".pdf" and not (named and complete):
                yield number, _file(place, listing.folder / name)._replace(attached=named)
            elif named or has("links", listing.owners, _without_size(base)):
                self._passed_over[ATTACHMENT] += suffix not in SUFFIXES
            elif not has_articles or (name.lower().endswith(ARCHIVES) and not place.archive):
                yield number, _file(place, listing.folder / name)
            else:
                self._passed_over[STRAY if suffix in SUFFIXES else kind_of(name)] += 1


def _file(place: Place, path: Path) -> Task:
    if path.name.lower().endswith(ARCHIVES):
        return Task.of("archive", place, path, path.name if place.archive else place.way(path))
    if _suffix(path.name) == ".pdf":
        return Task.of("pdf", place, path, place.name(path) if place.archive else place.way(path))
    return Task.of("other", place, path)


def _articles(place: Place, folder: Path, names: Iterable[str]) -> Iterator[str]:
    unwatched = replace(place, watched=Watched())
    return (name for name in names if _is_xml(name) and is_article(unwatched, folder / name))


def _article_name(place: Place, path: Path) -> str:
    """The way to an article from the input folder. A package that holds one folder stands for that folder."""
    if not place.archive:
        return place.way(path) or place.prefix
    if path.parent == place.root and path.is_dir():
        top = entries(place.root)
        if sum(map(is_folder, top)) == 1 and not any(_articles(place, place.root, (entry.name for entry in top))):
            return place.prefix
    return place.name(path)


def _is_xml(name: str) -> bool:
    return name.lower().endswith(xml_reader.SUFFIXES)


def _suffix(name: str) -> str:
    base, _, suffix = name.rpartition(".")
    return f".{suffix.lower()}" if base and suffix else ""


def _without_size(base: str) -> str:
    """Elsevier's `gr1` comes as `gr1_lrg` and `1-s2.0-S0000-gr1` too."""
    return (base.rpartition("-")[2] if base.startswith("1-s2.0-") else base).removesuffix("_lrg")


def kind_of(name: str) -> str:
    """What a file that is passed over is counted as."""
    return f"{suffix[:12]} file" if (suffix := _suffix(name)) else "file without a suffix"
