"""Listing folders, writing a file so that a kill leaves nothing half done, and the place of the cache."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from figcls.errors import FigclsError
from figcls.runtime.workers import allowance

JUNK = frozenset(
    {"__macosx", "__pycache__", "lost+found", "@eadir", "$recycle.bin", "system volume information", "thumbs.db"}
)
"""What systems leave in folders, besides names that begin with a dot."""
PARTIAL = ".*." + "[0-9a-f]" * 8 + ".partial"
"""The pattern of what `atomic_file` leaves behind when it is killed."""


def cache_folder() -> Path | None:
    """The folder for everything that can be computed again. None if the user has turned the cache off.

    A cluster's worker has its own, because machines cannot safely share SQLite files.
    """
    if allowance.folder:
        return allowance.folder / "figcls"
    given = os.environ.get("FIGCLS_CACHE")
    return None if given == "off" else Path(given or user_cache_path("figcls")).expanduser()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, which becomes `path` only if the block ends normally.

    This is for the cache and for work folders. A result reaches the user through `figcls.runtime.outputs`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def walk(
    folder: Path, parts: tuple[str, ...] = (), above: tuple[Path, ...] = ()
) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Each file below `folder` that is not junk, with the names on the way to it, sorted. Links are followed."""
    if (real := folder.resolve()) in above:
        return
    for entry in entries(folder):
        if is_folder(entry):
            yield from walk(folder / entry.name, (*parts, entry.name), (*above, real))
        else:
            yield folder / entry.name, (*parts, entry.name)


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder holds besides junk, sorted by name."""
    try:
        with os.scandir(folder) as found:
            kept = [entry for entry in found if not entry.name.startswith(".") and entry.name.lower() not in JUNK]
    except OSError as error:
        raise FigclsError(f"Cannot list {folder}: {error.strerror}.") from error
    return sorted(kept, key=lambda entry: entry.name)


def is_folder(entry: os.DirEntry[str]) -> bool:
    """A link that leads in a circle is none, and is reported like any file that cannot be read."""
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112


@contextmanager
def unicode_name(folder: Path) -> Iterator[Path]:
    """A way to `folder` for libraries that cannot take a name in an old encoding, as TensorBoard cannot."""
    if str(folder).encode(errors="replace").decode() == str(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory() as links:
        Path(links, "folder").symlink_to(folder.absolute())
        yield Path(links, "folder")
