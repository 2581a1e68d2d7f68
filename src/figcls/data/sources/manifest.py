"""Figures from the rows of a manifest, and back."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from figcls.data.columns import ALIASES, COLUMNS, column_key, find_column, without_answers
from figcls.data.figure import SPLITS, Figure, clean_name
from figcls.data.flags import skip_reader
from figcls.data.images.crops import CROP
from figcls.data.images.formats import SUFFIXES, is_image
from figcls.data.images.packed import SHARD_IN_PATH, is_shard
from figcls.data.sources.moved import PROBES, follow_move
from figcls.data.sources.shards import shard_records
from figcls.data.tables import NewList, Rows, as_rows, load_table
from figcls.data.text_files import NAME_THE_ENCODING
from figcls.errors import FigclsError
from figcls.runtime.console import log

DOCUMENT = re.compile(r"\.(pdf|n?xml|txt|html?|docx?)\s*$", re.IGNORECASE)


@dataclass(frozen=True)
class TableOptions:
    """What a user may say of her tables: the columns that hold these things, and the encoding if it is not Unicode."""

    image: str | None = None
    caption: str | None = None
    fulltext: str | None = None
    encoding: str | None = None


class NotAManifestError(FigclsError):
    """A table has none of the columns that give a figure."""


def read_manifest(path: Path, label: str = "label", options: TableOptions | None = None) -> list[Figure]:
    """One figure for each row, in order, whether or not its image exists. `label` names the column of labels.

    A `parent` cell that names an image is made absolute, so that `manifest_row` can write it for another folder.
    """
    return list(stream_manifest(path, label, options))


def stream_manifest(
    path: Path, label: str = "label", options: TableOptions | None = None, new_list: NewList = list
) -> Iterator[Figure]:
    """The same, one at a time. A Parquet file or a WebDataset shard is a manifest that holds its own pictures."""
    options = options or TableOptions()
    if is_shard(path):
        rows = as_rows(shard_records(path, options.image), path, new_list)
        return _figures(rows, path, label, replace(options, image=None) if rows and "image" in rows[0] else options)
    rows, encoding_assumed = load_table(path, options.encoding, new_list)
    return _figures(rows, path, label, options, encoding_assumed)


def manifest_figures(rows: Rows, path: Path) -> list[Figure]:
    """The figures of rows that are yet to be written to `path`."""
    return list(_figures(rows, path, "label", TableOptions()))


def _figures(
    rows: Rows, path: Path, label: str, options: TableOptions, encoding_assumed: bool = False
) -> Iterator[Figure]:
    if not rows:
        raise NotAManifestError(f"{path} has no rows below its header.")
    folder, columns = str(path.parent.resolve()), _choose_columns(rows, path, label, options)
    cells = (_path(row.get(name, "")) for row in rows for name in (columns["image"], "fulltext_file"))
    follow, is_set_aside = follow_move(cells, path), skip_reader(rows, path)
    for number, row in enumerate(rows, start=1):
        image = _path(row.get(columns["image"], ""))
        split = row.get("split", "").strip()
        if _names_image(parent := _path(row.get("parent", ""))):
            row["parent"] = str(_locate(parent, folder, follow))
        figure = Figure(
            id=row.get("id", "").strip() or image or f"row {number}",
            image=_locate(image, folder, follow),
            label=clean_name(row.get(columns["label"], "")),
            caption=row.get(columns["caption"], "").strip() or None,
            fulltext=row.get(columns["fulltext"], "").strip() or None,
            fulltext_file=_locate(_path(row.get("fulltext_file", "")), folder, follow),
            group=clean_name(row.get("group", "")),
            split=SPLITS.get(split.lower()),
            skip=is_set_aside(row),
            folders=_folders(image.rpartition("/")[0]),
            columns=row,
        )
        if split and not figure.split:
            raise FigclsError(f"{path}: the split of {figure.id} is '{split}'. Use train, val or test, or a blank.")
        if encoding_assumed and figure.label and not figure.label.isascii() and not re.search("[A-Za-z]", figure.label):
            raise FigclsError(f"{path} is not Unicode, and a class comes out as {figure.label!r}. {NAME_THE_ENCODING}")
        yield figure


def _choose_columns(rows: Sequence[dict[str, str]], path: Path, label: str, options: TableOptions) -> dict[str, str]:
    """The table's name for each of the image, the label and the texts. Where it has none, ours stands."""
    names = list(rows[0])
    listed = f"Its columns are: {', '.join(name[:40] for name in names)}."
    given = vars(options) | {"label": None if column_key(label) == "label" else label}
    columns = {}
    for role, aliases in ALIASES.items():
        if (wanted := given[role]) and not find_column(names, wanted):
            raise FigclsError(f"{path} has no column '{wanted}' to take {role}s from. {listed}")
        if given[role] or role != "image" or role in names:
            columns[role] = find_column(names, given[role] or role, *aliases) or role
        else:
            columns[role] = _image_column(rows, path) or role
    if not {columns["image"], columns["caption"], columns["fulltext"], "fulltext_file"}.intersection(names):
        raise NotAManifestError(
            f"{path} needs a header with a column 'image' or 'caption'. {listed} "
            "To use one of those, give data.image=NAME to `train`, or --image-column NAME to another command."
        )
    if taken := [f"'{name}' as the {role}" for role, name in columns.items() if name != role and not given[role]]:
        log.info(f"{path.name}: taking the column {' and '.join(taken)}.")
    return columns


def _image_column(rows: Sequence[dict[str, str]], path: Path) -> str | None:
    """The column whose cells lead to images or, failing that, one with a usual name whose cells name no documents."""
    usual = [name for alias in ALIASES["image"] if (name := find_column(rows[0], alias))]
    others = [name for name in rows[0] if name not in ("parent", "source", *usual)]
    probes = rows[:: 1 + len(rows) // PROBES]
    for name in (*usual, *others):
        files = (_locate(_path(row[name]), str(path.parent), str) for row in probes)
        if any(file and os.path.isfile(file) and is_image(file) for file in files):  # noqa: PTH113
            return name
    return next((name for name in usual if not any(DOCUMENT.search(row[name]) for row in probes)), None)


def manifest_row(figure: Figure, folder: Path | None, for_answers: bool = False) -> dict[str, str]:
    """The figure as a row of a manifest in `folder`. Paths are relative to that, or absolute if it is None.

    A `label` cell in the figure's own row is kept as it is, since `figure.label` may come from another column.
    `for_answers` makes room for a model's columns.
    """
    row = {"id": figure.id} | (without_answers(figure.columns) if for_answers else figure.columns)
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


def manifest_columns(figures: Iterable[Figure], for_answers: bool = False) -> list[str]:
    """The columns of the figures' `manifest_row`s: `id`, the user's own in their order, then what else is in use."""
    own: dict[str, str] = {}
    used = {"label"}
    for figure in figures:
        own |= without_answers(figure.columns) if for_answers else figure.columns
        used.update(name for name in COLUMNS if name not in used and getattr(figure, name) is not None)
    first = [] if "id" in own else ["id"]
    return list(dict.fromkeys([*first, *own, *(name for name in COLUMNS if name in used)]))


# Strings and os.path from here on, as pathlib is several times slower.


def _names_image(cell: str) -> bool:
    """Whether a cell looks like the path of an image. A `parent` cell may also be something else of the user's."""
    return cell[cell.rfind(".") :].lower() in SUFFIXES


def _path(cell: str) -> str:
    """A cell as a path with forward slashes. A byte of a name that is not UTF-8 is written as an escape, `\\udce4`."""
    if "\\" in cell:
        cell = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda escape: chr(int(escape[1], 16)), cell).replace("\\", "/")
    return cell.strip("\0").strip().replace("\0", "\ufffd")


@lru_cache(maxsize=4096)
def _folders(way: str) -> tuple[str, ...]:
    way = SHARD_IN_PATH.split(f"{way}/")[-1]  # figures that share a shard are not related by that
    return tuple(name for name in way.split("/") if name not in ("", ".", ".."))


def _locate(cell: str, folder: str, follow: Callable[[str], str]) -> Path | None:
    if not cell:
        return None
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(follow(cell))))  # noqa: PTH111, PTH118
    if not cell.isascii():  # macOS stores "ä" in a file name as two characters.
        spellings = (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD")))
        path = next((own for own in spellings if os.path.exists(CROP.sub("", own))), path)  # noqa: PTH110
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
