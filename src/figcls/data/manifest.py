"""Figures from the rows of a manifest, and back."""

import os
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from figcls.data.figure import SPLITS, Figure, clean_name
from figcls.data.formats import SUFFIXES
from figcls.data.tables import COLUMNS, column_key, read_table
from figcls.errors import FigclsError

CONTENT = ("image", "caption", "fulltext", "fulltext_file")
"""A manifest needs one of these columns."""


class NotAManifestError(FigclsError):
    """A table has none of the columns that give a figure."""


def read_manifest(path: Path, label: str = "label") -> list[Figure]:
    """One figure for each row, in order, whether or not its image exists. `label` names the column of labels.

    A `parent` cell that names an image is made absolute, so that `manifest_row` can write it for another folder.
    """
    rows = read_table(path)
    if not rows:
        raise FigclsError(f"{path} has no rows below its header.")
    names = ", ".join(name[:40] for name in rows[0])
    if not any(name in rows[0] for name in CONTENT):
        raise NotAManifestError(f"{path} needs a header with a column 'image' or 'caption'. Its columns are: {names}.")
    column = label if label in rows[0] else next((c for c in rows[0] if column_key(c) == column_key(label)), None)
    if column is None and column_key(label) != "label":
        raise FigclsError(f"{path} has no column '{label}' to take labels from. Its columns are: {names}.")

    folder = str(path.parent.resolve())
    figures = []
    for number, row in enumerate(rows, start=1):
        image, split = row.get("image", "").strip().replace("\\", "/"), row.get("split", "").strip()
        if _names_image(parent := row.get("parent", "").strip()):
            row["parent"] = str(_locate(parent.replace("\\", "/"), folder))
        figure = Figure(
            id=row.get("id", "").strip() or image or f"row {number}",
            image=_locate(image, folder),
            label=clean_name(row[column]) if column else None,
            caption=row.get("caption", "").strip() or None,
            fulltext=row.get("fulltext", "").strip() or None,
            fulltext_file=_locate(row.get("fulltext_file", "").strip().replace("\\", "/"), folder),
            group=clean_name(row.get("group", "")),
            split=SPLITS.get(split.lower()),
            columns=row,
        )
        if split and not figure.split:
            raise FigclsError(f"{path}: the split of {figure.id} is '{split}'. Use train, val or test, or a blank.")
        figures.append(figure)
    return figures


def manifest_row(figure: Figure, folder: Path | None) -> dict[str, str]:
    """The figure as a row of a manifest in `folder`. Paths are relative to that, or absolute if it is None.

    A `label` cell in the figure's own row is kept as it is, since `figure.label` may come from another column.
    """
    row = {"id": figure.id} | figure.columns
    for name in COLUMNS:
        value = getattr(figure, name)
        if name == "label":
            row.setdefault(name, value or "")
        elif name in ("image", "fulltext_file") and isinstance(value, str | Path):
            row[name] = _reference(value, folder)
        elif value is not None or name in row:
            row[name] = value if isinstance(value, str) else ""
    if _names_image(parent := row.get("parent", "")) and os.path.isabs(parent):  # noqa: PTH117
        row["parent"] = _reference(parent, folder)
    return row


def manifest_columns(figures: Iterable[Figure]) -> list[str]:
    """The columns of the figures' `manifest_row`s: `id`, the user's own in their order, then what else is in use."""
    own: dict[str, str] = {}
    used = {"label"}
    for figure in figures:
        own |= figure.columns
        used.update(name for name in COLUMNS if name not in used and getattr(figure, name) is not None)
    first = [] if "id" in own else ["id"]
    return list(dict.fromkeys([*first, *own, *(name for name in COLUMNS if name in used)]))


# Strings and os.path from here on, as pathlib is several times slower.


def _names_image(parent: str) -> bool:
    """Whether a `parent` cell is the path of a panel's whole figure, and not something else of the user's."""
    return parent[parent.rfind(".") :].lower() in SUFFIXES


def _locate(cell: str, folder: str) -> Path | None:
    if not cell:
        return None
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(cell)))  # noqa: PTH111, PTH118
    if not cell.isascii():  # macOS stores "ä" in a file name as two characters.
        spellings = (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD")))
        path = next(filter(os.path.exists, spellings), path)
    return Path(path)


def _reference(path: str | Path, folder: Path | None) -> str:
    absolute = os.path.abspath(path)  # noqa: PTH100
    if folder is None:
        return absolute
    parent, name = os.path.split(absolute)
    return _way(parent, os.path.abspath(folder)) + name  # noqa: PTH100


@lru_cache(maxsize=4096)
def _way(target: str, start: str) -> str:
    """What to put before a file name to reach the folder `target` from `start`, also through symbolic links."""
    try:
        way = os.path.relpath(target, os.path.realpath(start))
    except ValueError:  # Another Windows drive.
        way = target
    return "" if way == "." else way.replace(os.sep, "/").rstrip("/") + "/"
