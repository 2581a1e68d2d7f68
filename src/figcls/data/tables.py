"""Read tables as Excel and people save them, and write tables that are safe to open in a spreadsheet."""

import csv
import io
import json
import math
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import Any

from figcls.data.text_files import read_text
from figcls.errors import FigclsError
from figcls.files import atomic_file

COLUMNS = ("id", "image", "label", "caption", "fulltext", "fulltext_file", "group", "split")
"""The columns of a manifest."""
KNOWN = frozenset({*COLUMNS, "predicted", "confidence", "error"})
"""Columns that are recognised however they are capitalised, and that tell the header from a title above it."""

JSONL = (".jsonl", ".ndjson")
DELIMITERS = ",;\t|"

FORMULA = re.compile(r"[' \t\r\n]*[=+\-@]")
NUMBER = re.compile(r"[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?")

csv.field_size_limit(2**31 - 1)  # A cell may hold a whole article.


def escape(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet could run: one that begins like FORMULA and is no NUMBER."""
    return "'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def unescape(cell: str) -> str:
    """Undo `escape`."""
    return cell[1:] if cell.startswith("'") and escape(cell[1:]) == cell else cell


def column_key(name: str) -> str:
    """The form in which column names are compared."""
    return "_".join(name.casefold().replace("-", " ").split())


def read_table(path: str | Path) -> list[dict[str, str]]:
    """The rows of a CSV, TSV or JSONL file that are not blank. Every row has every column, and every cell is text."""
    path = Path(path).expanduser()
    text = read_text(path)
    if path.suffix.lower() in JSONL or re.match(r'[\s\[]*\{\s*"', text):
        return _read_jsonl(text, path)
    delimiter, skipped, spaced = _find_header(text)
    try:
        return _read_delimited(text, path, skipped, delimiter=delimiter, skipinitialspace=spaced)
    except _QuoteError:
        if delimiter != "\t":
            raise
        # Many programs write tabs and no quoting at all, so that a quotation mark is just a character.
        return _read_delimited(text, path, skipped, delimiter=delimiter, quoting=csv.QUOTE_NONE)


def write_table(path: str | Path, rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Write the `columns` of `rows` as JSONL, TSV or else CSV, by the suffix. None and absent cells are blank."""
    path = Path(path).expanduser()
    with atomic_file(path) as temporary:
        if path.suffix.lower() in JSONL:
            with temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                for row in rows:
                    record = {column: _plain(row.get(column)) for column in columns}
                    file.write(json.dumps(record, ensure_ascii=False, default=_for_json) + "\n")
            return
        options: dict[str, Any] = {"errors": "backslashreplace", "newline": ""}
        with tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent, **options) as body:
            writer = csv.writer(body, delimiter="\t" if path.suffix.lower() in (".tsv", ".tab") else ",")
            plain = True
            for cells in chain([columns], (map(row.get, columns) for row in rows)):
                texts = [escape(cell if isinstance(cell, str) else _text(cell)) for cell in cells]
                plain = plain and all(map(str.isascii, texts))
                writer.writerow(texts)
            # Excel needs a byte order mark to read UTF-8, and other programs trip on it, so ASCII goes without.
            body.seek(0)
            with temporary.open("w", encoding="utf-8" if plain else "utf-8-sig", **options) as file:
                shutil.copyfileobj(body, file)


class _QuoteError(FigclsError):
    pass


def _lines(text: str) -> Iterator[str]:
    """Lines with their ends, whether CR, LF or both. StringIO would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def _plain(cell: Any) -> Any:
    """NaN, the blank of pandas and NumPy, as None."""
    return None if isinstance(cell, Real) and math.isnan(cell) else cell


def _for_json(cell: Any) -> Any:
    return cell.item() if hasattr(cell, "item") else str(cell)


def _text(cell: Any) -> str:
    return "" if _plain(cell) is None else str(cell)


def _json_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():  # pandas writes 1 as 1.0 in a column that has blanks.
        return str(int(value))
    return "" if _plain(value) is None else json.dumps(value, ensure_ascii=False)


def _find_header(text: str) -> tuple[str, int, bool]:
    """The delimiter, the number of lines above the header, and whether a space follows each delimiter.

    The header is the early line with the most known column names, or else the first with the most names.
    """
    best, found = (0, 0), (",", 0, False)
    for number, line in enumerate(islice(_lines(text[:100_000]), 30)):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                known = len(KNOWN.intersection(map(column_key, cells)))
                score = known, min(sum(bool(cell.strip()) for cell in cells), 2)
                if score > best:
                    best, found = score, (delimiter, number, delimiter + " " in line)
    return found


def _names(header: Sequence[str], path: Path) -> list[str]:
    names = [column_key(name) if column_key(name) in KNOWN else name.strip() for name in header]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise FigclsError(f"{path} has more than one column named '{twice[0]}'. Rename or remove one.")
    return names


def _read_delimited(text: str, path: Path, skipped: int, **dialect: Any) -> list[dict[str, str]]:
    reader = csv.reader(islice(_lines(text), skipped, None), strict=True, **dialect)
    records, line = [], skipped + 1
    try:
        header = next(reader, [])
        line = skipped + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise FigclsError(
                    f"{path}, line {line}: {len(cells)} cells under {len(header)} column names. "
                    f"Put double quotes around a cell that contains {dialect['delimiter']!r}."
                )
            # Files that were joined repeat their header.
            repeated = len(cells) > 1 and [cells[0].lstrip('\ufeff"').rstrip('"'), *cells[1:]] == header
            if not repeated and any(map(str.strip, cells)):
                records.append(cells + [""] * (len(header) - len(cells)))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise _QuoteError(
            f"{path}, line {line}: a cell opens with a double quote and does not end with one ({error}). "
            'Inside a quoted cell, write "" for each quote.'
        ) from error
    names = _names([unescape(name) for name in header], path)
    kept = [
        (name or f"column_{index + 1}", index)
        for index, name in enumerate(names)
        if name or any(cells[index].strip() for cells in records)
    ]
    return [{name: unescape(cells[index]) for name, index in kept} for cells in records]


def _read_jsonl(text: str, path: Path) -> list[dict[str, str]]:
    rows = []
    spellings: dict[tuple[str, ...], list[str]] = {}
    for number, line in enumerate(_lines(text), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise FigclsError(f"{path}, line {number}: not a JSON object. JSONL has one whole object on each line.")
        if (keys := tuple(record)) not in spellings:
            spellings[keys] = _names(keys, path)
        cells = [_json_text(value) for value in record.values()]
        if any(map(str.strip, cells)):
            rows.append(dict(zip(spellings[keys], cells, strict=True)))
    blank = dict.fromkeys(chain.from_iterable(spellings.values()), "")
    return [blank | row for row in rows]
