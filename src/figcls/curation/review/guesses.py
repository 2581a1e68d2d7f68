"""A model's answers, as a predictions file holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from figcls.data.columns import column_key, find_column
from figcls.data.figure import Figure, clean_name
from figcls.data.flags import is_true
from figcls.runtime.console import log

SURE = 0.8
"""A guess of lower confidence is doubtful."""


@dataclass(frozen=True, slots=True)
class Guess:
    """What the model says of one figure. `name` is blank where it says nothing."""

    name: str = ""
    confidence: float | None = None
    unfamiliar: bool = False
    doubtful_cut: bool = False

    @property
    def doubt(self) -> str:
        """`unfamiliar`, `doubtful` or blank."""
        if self.unfamiliar:
            return "unfamiliar"
        return "doubtful" if self.confidence is not None and self.confidence < SURE else ""


def read_guesses(figures: Sequence[Figure], label: str) -> list[Guess]:
    """One guess for each figure. `label` names the column under review."""
    guesses = [_guess(*map(figure.columns.get, _answer_columns(tuple(figure.columns)))) for figure in figures]
    labels, names = {figure.label for figure in figures} - {None}, {guess.name for guess in guesses} - {""}
    if column_key(label) != "label" and labels and names and labels.isdisjoint(names):
        log.warning(f"The model's guesses are left out: none of them is a class of the column '{label}'.")
        return [Guess()] * len(figures)
    return guesses


@lru_cache(maxsize=64)
def _answer_columns(names: tuple[str, ...]) -> list[str]:
    return [find_column(names, name) or name for name in ("predicted", "confidence", "unfamiliar", "doubtful_cut")]


def _guess(predicted: str | None, confidence: str | None, *flags: str | None) -> Guess:
    name = clean_name(predicted or "")
    return Guess(name, _share(confidence or ""), *(is_true(flag or "") for flag in flags)) if name else Guess()


def _share(cell: str) -> float | None:
    """A number from 0 to 1, also as a spreadsheet saves it again: `0,93` or `93%`."""
    try:
        share = float(cell.replace(",", ".").replace("%", "")) / (100 if "%" in cell else 1)
    except ValueError:
        return None
    return share if 0 <= share <= 1 else None
