"""`figcls predict`: answers for any number of figures, written as they come."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from figcls.data.columns import is_from_model
from figcls.data.figure import Figure
from figcls.data.labels import label_key
from figcls.data.sources import existing, manifest_of, read_figures
from figcls.data.sources.manifest import TableOptions, read_manifest
from figcls.data.tables import check_writable_format, print_rows, read_table, write_table
from figcls.engine.figure_files import files_of
from figcls.errors import FigclsError
from figcls.runtime.cluster import connect
from figcls.runtime.console import log, progress
from figcls.runtime.outputs import check_file, result_file, work_folder
from figcls.runtime.runs import describe_model, model_folder, own_files
from figcls.runtime.spool import Spool

if TYPE_CHECKING:
    from figcls.engine.answering import Answerer

STANDARD_OUTPUT = Path("-")
PROBES = 20
"""The files of so many figures are looked for on each worker."""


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


def predict(
    run: str | Path,
    sources: Sequence[Path],
    out: Path | None = None,
    probabilities: bool = False,
    overwrite: bool = False,
    device: str = "auto",
    cache: bool = True,
    cluster: str | None = None,
    options: TableOptions | None = None,
    loading: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> None:
    """Write the answers of the model `run` for the figures of `sources` into the table `out`, or else print them.

    After an interruption, the same call carries on. `cluster` is the address of a Dask scheduler, whose workers then
    read and classify the figures. `options` name a manifest's columns, and the model is loaded inside `loading`.
    """
    folder, sources = model_folder(run), existing(sources)
    out = Path(out).expanduser() if out else STANDARD_OUTPUT if probabilities else None
    with connect(cluster) as workers:
        classes, new_list = describe_model(folder)[0], Spool if workers else list
        figures = read_figures(sources, options=options, classes=classes, class_folders=False, new_list=new_list)
        _check_output(out, overwrite, figures, sources)
        if workers:
            probes = figures[:: 1 + len(figures) // PROBES]
            workers.require(filter(os.path.isfile, (file for figure in probes for file in files_of(figure))))
        with _journal(out, needed=workers is not None) as journal:
            with loading():
                from figcls.engine.answering import answerer

                model = answerer(folder, device, cache, workers, journal)
            tally = _write(model, figures, out, overwrite, probabilities)
    if tally.errors == tally.figures:
        raise FigclsError(f"No figure could be read. The first cause: {tally.first_error}")
    log.info(str(tally))


@contextmanager
def _journal(out: Path | None, needed: bool) -> Iterator[Path | None]:
    """A file beside `out` for a cluster's finished answers, which stays until the block has ended normally."""
    work = out.resolve().with_name(f".{out.name}.answers") if out and out != STANDARD_OUTPUT else None
    if not out or not work or not (needed or work.exists()):
        yield None
        return
    try:
        with work_folder(work, out, keep=(work / "answers.db").exists):
            yield work / "answers.db"
    except sqlite3.OperationalError as error:
        raise FigclsError(f"Cannot write to {work}: {error}. Fix that, and the same command carries on.") from error


def _check_output(out: Path | None, overwrite: bool, figures: Sequence[Figure], sources: Sequence[Path]) -> None:
    """Stop before the model is loaded if the answers for `figures`, read from `sources`, could not be written."""
    if out and out != STANDARD_OUTPUT:
        check_writable_format(out)
        check_file(out, overwrite, _is_predictions)
        _refuse_typed_labels(out, figures, sources)


def _write(model: "Answerer", figures: list[Figure], out: Path | None, overwrite: bool, probabilities: bool) -> Tally:
    from figcls.models.predictions import Predictions

    tally, columns = Tally(), Predictions.columns(figures, model.flags, model.classes if probabilities else [])

    def rows() -> Iterator[dict[str, Any]]:
        with progress("Predicting", len(figures)) as advance:
            for part in model.stream(figures, advance):
                extras = part.probability_rows() if probabilities else repeat({})
                for row, extra in zip(part.rows(out.parent if out else None), extras, strict=False):
                    tally.count(row)
                    yield row | extra

    if out is None:
        for figure, row in zip(figures, list(rows()), strict=True):
            flag = "".join(f"\t{name}" for name in model.flags if row[name])
            answer = f"error: {row['error']}" if row["error"] else f"{row['predicted']}\t{row['confidence']:.3f}{flag}"
            print(f"{figure.id}\t{answer}")
    elif out == STANDARD_OUTPUT:
        print_rows(rows(), columns)
    else:
        with result_file(out, overwrite, _is_predictions) as file:
            write_table(file, rows(), columns)
        log.info(f"Wrote {out}.")
    return tally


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
