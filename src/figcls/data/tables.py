"""Read tables as Excel and people save them, and write tables that are safe to open in a spreadsheet."""

import csv
import io
import json
import math
import re
import shutil
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import Any

from figcls.data.columns import ALIASES, ANSWERS, COLUMNS, column_key
from figcls.data.text_files import TextFile, text_file
from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.files import atomic_file

KNOWN = frozenset({*COLUMNS, *ANSWERS, *chain(*ALIASES.values())})
"""Names that tell the header from a title above it."""

JSONL = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
WRITTEN = ("", ".csv", ".tsv", ".tab", ".txt", *JSONL)
DELIMITERS = ",;\t|"
HEADER_LINES = 30

FORMULA = re.compile(r"[' \t\r\n]*[=+\-@]")
NUMBER = re.compile(r"[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?")

Rows = Sequence[dict[str, str]]
NewList = Callable[[], Any]
"""Makes the lists that hold a table: `list`, or a `Spool` for a table that need not fit in memory."""

_LIMIT = threading.Lock()


def escape(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet could run: one that begins like FORMULA and is no NUMBER."""
    return "'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def unescape(cell: str) -> str:
    """Undo `escape`."""
    return cell[1:] if cell.startswith("'") and escape(cell[1:]) == cell else cell


def read_table(path: str | Path, encoding: str | None = None) -> list[dict[str, str]]:
    """The rows of a CSV, TSV or JSONL file or a workbook that are not blank. Each has every column, all as text."""
    return list(load_table(Path(path).expanduser(), encoding)[0])


def load_table(path: Path, encoding: str | None = None, new_list: NewList = list) -> tuple[Rows, bool]:
    """The rows, as `read_table` gives them, and whether the file's encoding was only assumed."""
    if path.suffix.lower() in WORKBOOKS and not _is_text(path):
        return _read_workbook(path), False
    file = text_file(path, encoding)
    head = "".join(islice(file.lines(), HEADER_LINES))[:100_000]
    if path.suffix.lower() in JSONL or re.match(r'[\s\[]*\{\s*"', head):
        return as_rows(_json_records(file), path, new_list), file.assumed
    delimiter, skipped, spaced = _find_header(head)
    try:
        return _read_delimited(file, skipped, new_list, delimiter=delimiter, skipinitialspace=spaced), file.assumed
    except _QuoteError:
        if delimiter != "\t":
            raise
        # Many programs write tabs and no quoting at all, so that a quotation mark is just a character.
        return _read_delimited(file, skipped, new_list, delimiter=delimiter, quoting=csv.QUOTE_NONE), file.assumed


def as_rows(records: Iterable[Mapping[str, Any]], path: Path, new_list: NewList = list) -> Rows:
    """Records of any values, as JSON and Parquet have them, as the rows of the table `path`."""
    partial, rows = new_list(), new_list()
    spellings: dict[tuple[str, ...], list[str]] = {}
    for record in records:
        if (keys := tuple(record)) not in spellings:
            spellings[keys] = _names([_json_text(key) for key in keys], path)
        cells = [_json_text(value) for value in record.values()]
        if any(map(str.strip, cells)):
            partial.append(dict(zip(spellings[keys], cells, strict=True)))
    if len(spellings) == 1:
        return partial
    blank = dict.fromkeys(chain.from_iterable(spellings.values()), "")
    for row in partial:
        rows.append(blank | row)
    return rows


def check_writable_format(path: Path) -> None:
    if path.suffix.lower() not in WRITTEN:
        raise FigclsError(f"Tables are not written as {path.suffix}. End the name {path} in .csv, .tsv or .jsonl.")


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
            for texts in _cells(rows, columns):
                plain = plain and all(map(str.isascii, texts))
                writer.writerow(texts)
            # Excel needs a byte order mark to read UTF-8, and other programs trip on it, so ASCII goes without.
            body.seek(0)
            with temporary.open("w", encoding="utf-8" if plain else "utf-8-sig", **options) as file:
                shutil.copyfileobj(body, file)


def print_rows(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Like `write_table`, as CSV on standard output."""
    csv.writer(sys.stdout, lineterminator="\n").writerows(_cells(rows, columns))


def _cells(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[list[str]]:
    for cells in chain([columns], (map(row.get, columns) for row in rows)):
        yield [escape(cell if isinstance(cell, str) else _text(cell)) for cell in cells]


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


def _is_text(path: Path) -> bool:
    """Many programs export tabs or commas under the name of a workbook."""
    with suppress(OSError), path.open("rb") as file:
        return not file.read(4).startswith((b"PK", b"\xd0\xcf"))
    return True


def _text(cell: Any) -> str:
    return "" if _plain(cell) is None else str(cell)


def _json_text(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isascii() else re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", value)  # half a character
    if isinstance(value, float) and value.is_integer():  # pandas writes 1 as 1.0 in a column that has blanks.
        return str(int(value))
    if isinstance(value, int | float | list | dict):
        return "" if _plain(value) is None else json.dumps(value, ensure_ascii=False, default=str)
    return _text(value)


def _find_header(text: str) -> tuple[str, int, bool]:
    """The delimiter, the number of lines above the header, and whether a space follows each delimiter.

    The header is the early line with the most known column names, or else the first with the most names.
    """
    best, found = (0, 0), (",", 0, False)
    for number, line in enumerate(_lines(text)):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                if (score := _header_score(cells)) > best:
                    best, found = score, (delimiter, number, delimiter + " " in line)
    return found


def _header_score(cells: Sequence[str]) -> tuple[int, int]:
    return len(KNOWN.intersection(map(column_key, cells))), min(sum(bool(cell.strip()) for cell in cells), 2)


def _names(header: Sequence[str], path: Path) -> list[str]:
    names = [column_key(name) if column_key(name) in COLUMNS else name.strip() for name in header]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise FigclsError(f"{path} has more than one column named '{twice[0]}'. Rename or remove one.")
    return names


@contextmanager
def _long_cells() -> Iterator[None]:
    """A cell may hold a whole article. The limit is the process's, so it is put back."""
    with _LIMIT:
        before = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(before)


@_long_cells()
def _read_delimited(file: TextFile, skipped: int, new_list: NewList, **dialect: Any) -> Rows:
    reader = csv.reader(islice(file.lines(), skipped, None), strict=True, **dialect)
    path, records, line, has_na = file.path, new_list(), skipped + 1, False
    try:
        header = next(reader, [])
        line = skipped + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise FigclsError(
                    f"{path}, line {line}: {len(cells)} cells under {len(header)} column names. "
                    f"Put double quotes around a cell that contains {dialect['delimiter']!r}."
                )
            records.append(cells)
            has_na = has_na or "NA" in cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise _QuoteError(
            f"{path}, line {line}: a cell opens with a double quote and does not end with one ({error}). "
            'Inside a quoted cell, write "" for each quote.'
        ) from error
    if "quoting" not in dialect and has_na and any('"' in line for line in file.lines()):
        records = list(records)
        _blank_missing(records, "".join(islice(file.lines(), skipped, None)), path, dialect)
    return _rows(header, records, path, new_list)


def _blank_missing(records: list[list[str]], text: str, path: Path, dialect: dict[str, Any]) -> None:
    """R writes a missing value as a bare NA, and quotes all text, the header included."""
    starts = rf"(?:\A|(?<=[\r\n{re.escape(dialect['delimiter'])}]))" + " *" * dialect["skipinitialspace"]
    header, *shapes = csv.reader(_lines(re.sub(starts + '"(?:[^"]|"")*+"', '""""', text)), **dialect)
    blanked = 0
    for index, name in enumerate(header):
        kinds = [cells[index] if index < len(cells) else "" for cells in shapes]
        if name == '"' or set(kinds) - {""} == {'"', "NA"}:
            for cells, kind in zip(records, kinds, strict=True):
                if kind == "NA":
                    cells[index], blanked = "", blanked + 1
    if blanked:
        log.warning(f"{path} has NA without quotes in {blanked:,} cells, as R writes a gap. They are taken as blank.")


def _read_workbook(path: Path) -> Rows:
    """The visible sheet whose header has the most columns that we know."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"  # calamine does not report them there
            sheets = {name: _unmerged(book.get_sheet_by_name(name, load_merged_cells=merges), merges) for name in names}
    except CalamineError as error:
        raise FigclsError(f"{path} cannot be read as a workbook: {error}.") from None
    tables = []
    for name, sheet in sheets.items():
        records = [[_json_text(c) if isinstance(c, float | bool) else str(c) for c in cells] for cells in sheet]
        if scores := [_header_score(cells) for cells in records[:HEADER_LINES]]:
            tables.append((max(scores), name, records[scores.index(max(scores)) :]))
    if not tables:
        return []
    score, name, (header, *records) = max(tables, key=lambda table: table[0])
    if rivals := [other for rank, other, rows in tables if other != name and score[0] and rank == score and rows[1:]]:
        raise FigclsError(
            f"{path} has figures on the sheets {name!r} and {rivals[0]!r}. Save each as a file of its own."
        )
    return _rows(header, records, path)


def _unmerged(sheet: Any, merges: bool) -> list[list[Any]]:
    """The cells. One that is merged over several rows, as a patient's id may be, stands in each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1] if column < len(rows and rows[0]) else ():
            row[column] = rows[top][column]
    return rows


def _rows(header: list[str], records: Sequence[list[str]], path: Path, new_list: NewList = list) -> Rows:
    names, rows = _names([unescape(name) for name in header], path), new_list()
    kept = [
        (name or f"column_{index + 1}", index)
        for index, name in enumerate(names)
        if name or any("".join(cells[index : index + 1]).strip() for cells in records)
    ]
    for cells in records:
        # Files that were joined repeat their header.
        is_header = len(cells) > 1 and [cells[0].lstrip('\ufeff"').rstrip('"'), *cells[1:]] == header
        if any(map(str.strip, cells)) and not is_header:
            cells += [""] * (len(header) - len(cells))
            rows.append({name: unescape(cells[index]) for name, index in kept})
    return rows


def json_object(text: str | bytes) -> dict[str, Any] | None:
    """None if the text is any other JSON, or none."""
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _json_records(file: TextFile) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(file.lines(), start=1):
        if not line.strip():
            continue
        if (record := json_object(line)) is None:
            raise FigclsError(
                f"{file.path}, line {number}: not a JSON object. JSONL has one whole object on each line."
            )
        yield record
