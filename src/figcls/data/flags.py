"""Cells that say yes or no, as programs, Excel and people write them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from figcls.data.columns import find_column
from figcls.runtime.console import log

SKIP = "skip"
"""The column in which a person sets a row aside."""

# Excel saves `true` and `false` again in its own language.
TRUE = frozenset("true wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz истина".split())  # noqa: SIM905
FALSE = frozenset("false falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis ложь".split())  # noqa: SIM905
YES = TRUE | {"1", "1.0", "1,0", "t", "y", "yes", "x", "✓", "✔", "ja", "oui", "si", "sí", "sì", "sim", "да", "是"}
NO = FALSE | {"", "0", "0.0", "0,0", "f", "n", "no", "-", "na", "n/a", "nan", "nein", "nee", "non", "não", "нет", "否"}


def is_true(cell: str) -> bool:
    return _word(cell) in YES


def says_no(cell: str) -> bool:
    return _word(cell) in NO


def as_flag(cell: str) -> bool:
    """Like `is_true`, but a cell that says neither yes nor no raises ValueError."""
    if not is_true(cell) and not says_no(cell):
        raise ValueError(f"{cell!r} is neither true nor false")
    return is_true(cell)


def skip_reader(rows: Sequence[Mapping[str, str]], path: Path) -> Callable[[Mapping[str, str]], bool]:
    """The function that tells whether a row of the table `path` is set aside.

    A column of that name may be the user's own, such as a count of skipped slices. Its `1` then sets nothing aside.
    """
    if not (column := find_column(rows[0], SKIP)):
        return lambda row: False
    words = yes = YES | {SKIP}
    if other := next((row[column] for row in rows if (w := _word(row[column])) not in yes and w not in NO), None):
        log.warning(
            f"The column '{column}' of {path} holds {other[:40]!r}, which is neither yes nor no. So only `true` sets "
            "a row aside there, and `yes`, `x` or `1` does not."
        )
        words = TRUE
    return lambda row: _word(row[column]) in words


def skip_after(before: bool, later: bool, columns: Mapping[str, str]) -> bool:
    """Whether a row is set aside, given a later table's row too. `false` there takes it back, and a blank does not."""
    return later or (before and _word(columns.get(find_column(columns, SKIP) or SKIP, "")) not in FALSE)


def _word(cell: str) -> str:
    return cell.strip().casefold()
