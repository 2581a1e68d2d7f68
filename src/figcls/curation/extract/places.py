"""Read files inside an input folder, and nowhere else."""

import os
import posixpath
import unicodedata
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
    _listing: tuple[Path | None, dict[str, str]] = field(default=(None, {}), repr=False)
    _below: tuple[Path | None, list[Path]] = field(default=(None, []), repr=False)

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

    def locate(self, folder: Path, href: str) -> Path | None:
        """The file that `href` names from `folder`, or else one of the same stem with another image extension.

        If neither is there, it is looked for by its name alone, also in the folders below that hold no article.
        """
        if found := self._beside(folder, href):
            return found
        if href.startswith(("/", "..", "file:")):
            return None
        return next(filter(None, (self._beside(own, file_name(href)) for own in self._folders(folder))), None)

    def _folders(self, folder: Path) -> list[Path]:
        if self._below[0] != folder:
            self._below = folder, []
            for way, inner, files in os.walk(folder):
                if way != str(folder) and any(name.lower().endswith(XML) for name in files):
                    inner.clear()
                else:
                    inner[:] = sorted(name for name in inner if not name.startswith("."))
                    self._below[1].append(Path(way))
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
        if self._listing[0] != folder:
            try:
                with os.scandir(folder) as found:
                    names = sorted(entry.name for entry in found if not is_folder(entry))
            except OSError:
                return {}
            self._listing = folder, {folded(name): name for name in names} | {name: name for name in names}
        return self._listing[1]
