"""`figcls predict`: answers for any number of figures, written as they come."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from figcls.data.columns import is_from_model
from figcls.data.figure import Figure
from figcls.data.labels import label_key
from figcls.data.sources import manifest_of
from figcls.data.sources.manifest import read_manifest
from figcls.data.tables import check_writable_format, print_rows, read_table, write_table
from figcls.errors import FigclsError
from figcls.runtime.console import log, progress
from figcls.runtime.outputs import check_file, result_file
from figcls.runtime.runs import own_files

if TYPE_CHECKING:
    from figcls.engine.predictor import Predictor

STANDARD_OUTPUT = Path("-")


@dataclass
class Tally:
    """What is said of the answers at the end."""

    figures: int = 0
    unfamiliar: int = 0
    doubtful_cuts: int = 0
    errors: int = 0
    first_error: str | None = None

    def __str__(self) -> str:
        summary = f"Predicted {self.figures - self.errors:,} of {self.figures:,} figures."
        summary += f" {self.errors:,} could not be read: see the error column." if self.errors else ""
        summary += f" Unlike the training figures: {self.unfamiliar:,}." if self.unfamiliar else ""
        return summary + (f" Probably not one panel: {self.doubtful_cuts:,}." if self.doubtful_cuts else "")

    def count(self, row: dict[str, Any]) -> None:
        self.figures += 1
        self.unfamiliar += bool(row["unfamiliar"])
        self.doubtful_cuts += bool(row["doubtful_cut"])
        self.errors += bool(row["error"])
        self.first_error = self.first_error or row["error"]


def check_output(out: Path | None, overwrite: bool, figures: Sequence[Figure], sources: Sequence[Path]) -> None:
    """Stop before the model is loaded if the answers for `figures`, read from `sources`, could not be written."""
    if out and out != STANDARD_OUTPUT:
        check_writable_format(out)
        check_file(out, overwrite, _is_predictions)
        _refuse_typed_labels(out, figures, sources)


def write_predictions(
    predictor: "Predictor", figures: Sequence[Figure], out: Path | None, overwrite: bool, probabilities: bool
) -> None:
    """Write the table `out`, or print the answers. After a kill, the feature cache lets the same call carry on."""
    tally, columns = Tally(), predictor.columns(figures, probabilities)

    def rows() -> Iterator[dict[str, Any]]:
        with progress("Predicting", len(figures)) as advance:
            for part in predictor.stream(figures, advance):
                extras = part.probability_rows() if probabilities else repeat({})
                for row, extra in zip(part.rows(out.parent if out else None), extras, strict=False):
                    tally.count(row)
                    yield row | extra

    if out is None:
        for figure, row in zip(figures, list(rows()), strict=True):
            flag = "".join(f"\t{name}" for name in predictor.model.flags if row[name])
            answer = f"error: {row['error']}" if row["error"] else f"{row['predicted']}\t{row['confidence']:.3f}{flag}"
            print(f"{figure.id}\t{answer}")
    elif out == STANDARD_OUTPUT:
        print_rows(rows(), columns)
    else:
        with result_file(out, overwrite, _is_predictions) as file:
            write_table(file, rows(), columns)
        log.info(f"Wrote {out}.")
    if tally.errors == tally.figures:
        raise FigclsError(f"No figure could be read. The first cause: {tally.first_error}")
    log.info(str(tally))


def _is_predictions(path: Path) -> bool:
    """Whether `predict` wrote this file. The table of a run has the same columns, but belongs to that run."""
    if path.name in (own_files(path.parent) or ()):
        return False
    try:
        rows = read_table(path)
    except FigclsError:
        return False
    return bool(rows) and is_from_model(rows[0]) and {"id", "error"} <= rows[0].keys()


def _refuse_typed_labels(out: Path, figures: Sequence[Figure], sources: Sequence[Path]) -> None:
    """Labels that were typed into the earlier answers are lost unless they have reached the input.

    An input table that was saved later has the last word, since it may have corrected or removed them.
    """
    tables = [manifest_of(path) if path.is_dir() else path for path in sources]
    if not out.exists() or any(path and path.stat().st_mtime > out.stat().st_mtime for path in tables):
        return
    labels = {figure.id: label_key(figure.label or "") for figure in figures}
    earlier = (figure for figure in read_manifest(out) if figure.label and figure.id in labels)
    if typed := [figure.id for figure in earlier if label_key(str(figure.label)) != labels[figure.id]]:
        raise FigclsError(
            f"{out} has labels that the input lacks, such as that of {typed[0]}, so it is kept. "
            "Give it as the input, or choose another name."
        )
