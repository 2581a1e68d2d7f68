"""Read files inside an input folder, and nowhere else."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from figcls.data.images.formats import SUFFIXES
from figcls.documents.xml_reader import SUFFIXES as XML
from figcls.errors import FigclsError
from figcls.runtime.files import is_folder

MAX_FILE_BYTES = 2**30

NOT_DECODED = (".eps", ".heic", ".pdf", ".svg")
_PREFERRED = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp")
_STAND_INS = (*_PREFERRED, *sorted(SUFFIXES - {*_PREFERRED, *NOT_DECODED, ".gif"}), ".gif", *NOT_DECODED)
"""The extensions to try when the file that an article names is not there. A GIF is usually a thumbnail."""


def folded(name: str) -> str:
    """A file name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def stem(name: str) -> str:
    """A file name less its image extension. In `pone.0091296.g001`, the last part is no extension."""
    base, suffix = posixpath.splitext(name)
    return base if suffix.lower() in _STAND_INS else name


def file_name(href: str) -> str:
    """The last part of a link. PLOS links by DOI, and names the file after that less `journal.`."""
    name = unquote(href).replace("\\", "/").rpartition("/")[2]
    return name.removeprefix("journal.") if "doi" in href.lower() or href.startswith("10.") else name


@dataclass
class Place:
    """An input folder, or an unpacked archive."""

    root: Path
    """With links resolved."""
    prefix: str = ""
    """What the manifest puts before the names of its files."""
    _listings: dict[Path, dict[str, str]] = field(default_factory=dict, repr=False)
    _below: tuple[Path | None, dict[str, dict[Path, str | None]]] = field(default=(None, {}), repr=False)

    def name(self, path: Path) -> str:
        """What the manifest calls a file. It never depends on where the input lies."""
        return posixpath.normpath(posixpath.join(self.prefix, path.relative_to(self.root).as_posix()))

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def leads_out(self, path: Path) -> str:
        return f"{self.name(path)} is a link that leads out of the input. Give its target as an input."

    def check(self, path: Path) -> None:
        if not self.holds(path):
            raise FigclsError(self.leads_out(path))

    def read(self, path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
        self.check(path)
        try:
            if not path.is_file():
                raise FigclsError(f"{self.name(path)} is not a file.")
            if path.stat().st_size > limit:
                raise FigclsError(f"{self.name(path)} is larger than the limit of {limit >> 20} MB.")
            return path.read_bytes()
        except OSError as error:
            raise FigclsError(f"{self.name(path)} cannot be read: {error.strerror}.") from None

    def locate(self, article: Path, href: str) -> Path | None:
        """The file that `href` names from the XML file `article`, or else one of its stem with another extension.

        Failing that, it may lie in a folder below: in that of the article's name, or in just one that is no article's.
        """
        if (found := self._beside(article.parent, href)) or href.startswith(("/", "..", "file:")):
            return found
        name = file_name(href)
        holders = self._stems_below(article.parent).get(folded(stem(name)), {})
        own = [folder for folder, owner in holders.items() if owner in (None, article.stem)]
        own = [folder for folder in own if holders[folder] or folder == article.parent] or own
        return self._beside(own[0], name) if len(own) == 1 else None

    def _stems_below(self, folder: Path) -> dict[str, dict[Path, str | None]]:
        """For each file's stem, the folders that hold it, each with the article that it is named after, if any."""
        if self._below[0] != folder:
            self._below, articles = (folder, defaultdict(dict)), set[str]()
            for way, inner, files in os.walk(folder):
                here, xml = Path(way), {Path(name).stem for name in files if name.lower().endswith(XML)}
                articles = xml if here == folder else articles
                if xml and here != folder:
                    inner.clear()
                    continue
                owner = next((part for part in here.relative_to(folder).parts if part in articles), None)
                for name in files:
                    self._below[1][folded(stem(name))][here] = owner
        return self._below[1]

    def _beside(self, folder: Path, href: str) -> Path | None:
        for spelling in dict.fromkeys((href, unquote(href))):
            target = Path(os.path.normpath(folder / spelling.replace("\\", "/").replace("\0", "")))
            if not target.parent.is_relative_to(self.root) or not self.holds(target.parent):
                continue
            names = self._names(target.parent)
            exact = [] if target.suffix.lower() in NOT_DECODED else [target.name]
            for name in (*exact, *(stem(target.name) + suffix for suffix in _STAND_INS)):
                if found := names.get(name) or names.get(folded(name)):
                    return target.parent / found
        return None

    def _names(self, folder: Path) -> dict[str, str]:
        """A folder's files, by their own and their folded names. Thousands of articles may share the folder."""
        listing = self._listings.pop(folder, None)
        if listing is None:
            try:
                with os.scandir(folder) as found:
                    names = sorted(entry.name for entry in found if not is_folder(entry))
            except OSError:
                return {}
            listing = {folded(name): name for name in names} | {name: name for name in names}
        self._listings = dict([*self._listings.items()][-2:]) | {folder: listing}  # those used last
        return listing
