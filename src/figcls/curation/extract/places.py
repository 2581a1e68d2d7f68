"""Read files inside an input folder, and nowhere else."""

import os
import posixpath
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from figcls.data.images.formats import SUFFIXES
from figcls.errors import FigclsError
from figcls.runtime.journal import Watched

MAX_FILE_BYTES = 2**30

NOT_DECODED = (".eps", ".heic", ".pdf", ".svg")
_PREFERRED = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp")
STAND_INS = (*_PREFERRED, *sorted(SUFFIXES - {*_PREFERRED, *NOT_DECODED, ".gif"}), ".gif", *NOT_DECODED)
"""The extensions to try when the file that an article names is not there. A GIF is usually a thumbnail."""


def folded(name: str) -> str:
    """A file name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def stem(name: str) -> str:
    """A file name less its image extension. In `pone.0091296.g001`, the last part is no extension."""
    base, suffix = posixpath.splitext(name)
    return base if suffix.lower() in STAND_INS else name


def file_name(href: str) -> str:
    """The last part of a link. PLOS links by DOI, and names the file after that less `journal.`."""
    name = unquote(href).replace("\\", "/").rpartition("/")[2]
    return name.removeprefix("journal.") if "doi" in href.lower() or href.startswith("10.") else name


@dataclass(frozen=True)
class Place:
    """An input folder, or an unpacked archive. Its paths are strings inside, as pathlib is several times slower."""

    root: Path
    """With links resolved."""
    prefix: str = ""
    """What the manifest puts before the names of its files."""
    archive: str = ""
    """The path of the archive that was unpacked here."""
    watched: Watched = field(default_factory=Watched, compare=False)
    """Gets each file that is read."""

    def way(self, path: Path) -> str:
        """From the root to a path below it, with forward slashes."""
        return str(path)[len(str(self.root)) :].replace(os.sep, "/").lstrip("/")

    def name(self, path: Path) -> str:
        """What the manifest calls a file. It never depends on where the input lies."""
        return posixpath.normpath(posixpath.join(self.prefix, self.way(path)))

    def identity(self, path: Path) -> str:
        """What an article's XML shares with the PDF of the same name, wherever an archive was unpacked."""
        return folded(posixpath.splitext(posixpath.join(self.archive or self.root.as_posix(), self.way(path)))[0])

    def holds(self, path: Path) -> bool:
        """Whether a path is below the root, and leads to something there."""
        root, way = os.path.join(self.root, ""), str(path)  # noqa: PTH118
        while way.startswith(root) and way != root and os.name == "posix" and not os.path.islink(way):  # noqa: PTH114
            way = os.path.dirname(way)  # noqa: PTH120
        return way == str(self.root) or Path(os.path.realpath(path)).is_relative_to(self.root)

    def leads_out(self, path: Path) -> str:
        return f"{self.name(path)} is a link that leads out of the input. Give its target as an input."

    def check(self, path: Path) -> None:
        self.watched.add(path)
        if not self.holds(path):
            raise FigclsError(self.leads_out(path))

    def read(self, path: Path, limit: int = MAX_FILE_BYTES, first: int = -1) -> bytes:
        """A file's bytes, or only the `first` so many."""
        self.check(path)
        try:
            if not path.is_file():
                raise FigclsError(f"{self.name(path)} is not a file.")
            with path.open("rb", buffering=0) as file:
                if os.fstat(file.fileno()).st_size > limit:
                    raise FigclsError(f"{self.name(path)} is larger than the limit of {limit >> 20} MB.")
                return file.read(first)
        except OSError as error:
            self.watched.distrust()  # the cause may pass
            raise FigclsError(f"{self.name(path)} cannot be read: {error.strerror}.") from None
