"""Figures from class folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from figcls.data.figure import Figure, clean_name, split_named
from figcls.data.formats import is_image
from figcls.errors import FigclsError

JUNK = frozenset(
    {"__macosx", "__pycache__", "lost+found", "@eadir", "$recycle.bin", "system volume information", "thumbs.db"}
)
"""What systems leave in folders, besides names that begin with a dot."""

UNLABELLED = frozenset({"unlabelled", "unlabeled"})
"""Folders that are never a class."""
CONTAINERS = frozenset({"images", "imgs", "figures"})
"""Folders that are no class when they are the only one."""


def read_folder(folder: Path) -> list[Figure]:
    """Every image below `folder`, labelled with the first folder on its way that does not name a split."""
    images = [(path, parts) for path, parts in walk(folder) if is_image(path)]
    ways = {parts[:-1]: _split_and_rest(parts[:-1]) for _, parts in images}
    tops = {rest[0].lower() for _, rest in ways.values() if rest}
    depth = 1 if len(tops) == 1 and tops <= CONTAINERS else 0
    figures = []
    for path, parts in images:
        split, rest = ways[parts[:-1]]
        label = clean_name(rest[depth]) if len(rest) > depth and rest[depth].lower() not in UNLABELLED else None
        figures.append(Figure("/".join(parts), path, label, split=split, folders=parts[:-1]))
    return figures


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


def _split_and_rest(folders: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """The split that the first or second folder names (`train/CT` or `CT/train`), and the other folders."""
    for index, name in enumerate(folders[:2]):
        if split := split_named(name):
            return split, folders[:index] + folders[index + 1 :]
    return None, folders
