"""The columns of an exported row: the answers, the credit, and the source's own, with no path of this machine."""

import re
from collections.abc import Callable
from functools import lru_cache
from math import isfinite
from typing import Any

from figcls.curation.export.reading import Row
from figcls.data.columns import BEST_CLASS, SORTED_BY, column_key, without_answers
from figcls.data.figure import STRAY_BYTE
from figcls.data.flags import SKIP, as_flag, says_no
from figcls.runtime.hashing import hash_bytes

Record = dict[str, Any]

CREDIT = "title", "authors", "year", "doi", "licence", "licence_url", "figure_label"
FIRST = (
    *("id", "label", "predicted", "confidence", "predicted_by", BEST_CLASS, "class_source", "caption", "credit"),
    *CREDIT,
)
"""Every export has these."""
REPLACED = {"id", "image", "label", "caption", "split", "fulltext_file", "predicted", SORTED_BY, *CREDIT}
"""Columns of the source whose content is exported in another form, or is a file that stays behind."""
FLAGS = "unfamiliar", "doubtful_cut"
CUT = "Cut from the figure."
BOX = "x0", "y0", "x1", "y1"

LOCAL_PATH = re.compile(r"(?:file://|~|\.\.|[A-Za-z]:|\\|/[^/\s][^/\n]*)[/\\][^\n]*")
"""A whole cell that is an absolute path, or one that leads out of its folder."""


def _whole_number(cell: str) -> int:
    if not re.fullmatch(r"0|-?[1-9][0-9]{0,17}", cell := cell.removesuffix(".0")):
        raise ValueError(cell)
    return int(cell)


def _number(cell: str) -> float:
    if not isfinite(number := float(cell.replace(",", "."))):
        raise ValueError(cell)
    return number


PARSERS: dict[str, Callable[[str], Any]] = {"string": str, "int64": _whole_number, "float64": _number, "bool": as_flag}
TYPES = {
    **dict.fromkeys(("year", "page", *BOX), "int64"),
    **dict.fromkeys(("confidence", *(f"page_{corner}" for corner in BOX)), "float64"),
    **dict.fromkeys(("retracted", *FLAGS), "bool"),
}


class Columns:
    """The columns so far, with their types. One of ours is text, like the user's own, if some cell does not fit."""

    def __init__(self) -> None:
        self.types: dict[str, str] = {}

    def see(self, cells: dict[str, str]) -> None:
        for name, cell in cells.items():
            if (kind := self.types.setdefault(name, TYPES.get(name, "string"))) != "string" and cell:
                try:
                    PARSERS[kind](cell)
                except ValueError:
                    self.types[name] = "string"

    def record(self, cells: dict[str, str]) -> Record:
        """Every column's value, which is None for a blank."""
        return {name: PARSERS[kind](cells[name]) if cells.get(name) else None for name, kind in self.types.items()}


def cells_of(row: Row) -> dict[str, str]:
    figure, guess = row.figure, row.guess
    credit = {name: row.cell(name, name.replace("licence", "license")) for name in CREDIT}
    cells = {
        "id": _without_path(figure.id),
        "label": figure.label or "",
        "predicted": guess.name,
        "confidence": "" if guess.confidence is None else str(guess.confidence),
        "predicted_by": _last_name(row.model),
        BEST_CLASS: row.best_class,
        "class_source": "person" if figure.label else "model" if guess.name else "",
        "caption": figure.caption or "",
        "credit": credit_line(credit, row.cell("panel"), _is_cut(row)),
        **credit,
    }
    cells |= {name: figure.columns[name].strip() for name in FLAGS if name in figure.columns}
    cells |= {"split": figure.split} if figure.split else {}
    for name, cell in without_answers(figure.columns).items():
        if own := _own_name(name, _is_exported(row)):
            if name == "parent" and LOCAL_PATH.fullmatch(cell):  # the name still tells which panels belong together
                cell = _last_name(cell).rpartition(".")[0]
            if column_key(name) != SKIP or not says_no(cell):
                cells[own] = _without_path(cell)
    return {name: cell if cell.isascii() else STRAY_BYTE.sub("\ufffd", cell) for name, cell in cells.items()}


def credit_line(credit: dict[str, str], panel: str, is_cut: bool) -> str:
    """As in `Fig. 2, panel A. Li X; Roy B (2020). Gels. https://doi.org/10.1/x. CC BY. Cut from the figure.`"""
    doi = re.sub(r"(?i)^(https?://(dx\.)?doi\.org/|doi:\s*)", "", credit["doi"])
    year, address = (f"({credit[name]})" if credit[name] else "" for name in ("year", "licence_url"))
    parts = [
        ", ".join(filter(None, [credit["figure_label"].rstrip(".:"), panel and f"panel {panel}"])),
        f"{credit['authors']} {year}",
        credit["title"],
        doi and f"https://doi.org/{doi}",
        f"{credit['licence'] or 'Licence unknown'} {address if credit['licence'] else ''}",
        CUT * is_cut,
    ]
    sentences = filter(None, (" ".join(part.split()) for part in parts))
    return " ".join(text if text.endswith((".", "?", "!")) else f"{text}." for text in sentences)


def _is_exported(row: Row) -> bool:
    """Whether the source is itself an export."""
    return "class_source" in row.figure.columns and BEST_CLASS in row.figure.columns


def _is_cut(row: Row) -> bool:
    """The licences ask that changes be named. A single figure is its own parent."""
    if _is_exported(row):
        return row.cell("credit").endswith(CUT)
    return bool(row.cell("x1") and row.cell("parent")) and row.cell("parent") != str(row.figure.image)


@lru_cache(maxsize=1024)
def _own_name(name: str, exported_before: bool) -> str | None:
    """What a column of the source is called in the export. None if it is not carried as it is."""
    key = column_key(name)
    if key.replace("license", "licence") in REPLACED or name in [f"input_{flag}" for flag in FLAGS]:
        return None
    if exported_before and key in (*FIRST, "key", "image_name", "file_name"):
        return None
    name = STRAY_BYTE.sub("\ufffd", " ".join(name.split()))
    if re.search(r"(^|_)file_names?$", key):  # Hugging Face would take such a column for pictures
        return f"{name}_in_source"
    return f"input_{name}" if key in FIRST else name


def _last_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def _without_path(cell: str) -> str:
    """A path as its last name, after a hash that keeps different paths apart."""
    return f"{hash_bytes(cell, 8)}-{_last_name(cell)}" if LOCAL_PATH.fullmatch(cell.strip()) else cell
