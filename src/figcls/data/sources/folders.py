"""Figures from class folders."""

from pathlib import Path

from figcls.data.figure import Figure, clean_name, split_named
from figcls.data.images.formats import is_image
from figcls.runtime.files import walk

UNLABELLED = frozenset({"unlabelled", "unlabeled"})
"""Folders that are never a class."""
CONTAINERS = frozenset({"images", "imgs", "figures"})
"""Folders that are no class when they are the only one."""
GUESSED = ".predicted"
"""Before a file's extension: a model chose its folder, which is therefore no label. `figcls export` names files so."""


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
        label = None if path.stem.endswith(GUESSED) else label
        figures.append(Figure("/".join(parts), path, label, split=split, folders=parts[:-1]))
    return figures


def _split_and_rest(folders: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """The split that the first or second folder names (`train/CT` or `CT/train`), and the other folders."""
    for index, name in enumerate(folders[:2]):
        if split := split_named(name):
            return split, folders[:index] + folders[index + 1 :]
    return None, folders
