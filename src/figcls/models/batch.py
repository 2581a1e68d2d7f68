"""`figcls predict`: answers for any number of figures, written as they come."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from figcls.console import log, progress
from figcls.data.figure import Figure
from figcls.data.tables import write_table
from figcls.files import remove_leftovers
from figcls.models.model import Model


def predict_figures(model: Model, figures: Sequence[Figure], out: Path | None) -> None:
    """Write the table `out`, or print the answers. After a kill, the feature cache lets the same call carry on."""
    tally: Counter[str] = Counter()

    def rows() -> Iterator[dict[str, Any]]:
        with progress("Predicting", len(figures)) as advance:
            for part in model.stream(figures, advance):
                for row in part.rows(out.parent if out else None):
                    tally.update(name for name in ("error", "unfamiliar") if row[name])
                    yield row

    if out:
        remove_leftovers(out)
        write_table(out, rows(), model.columns(figures))
    else:
        for figure, row in zip(figures, list(rows()), strict=True):
            flag = "\tunfamiliar" if row["unfamiliar"] else ""
            answer = f"error: {row['error']}" if row["error"] else f"{row['predicted']}\t{row['confidence']:.3f}{flag}"
            print(f"{figure.id}\t{answer}")
    summary = f"Predicted {len(figures) - tally['error']:,} of {len(figures):,} figures" + (
        f" into {out}." if out else "."
    )
    summary += f" {tally['error']:,} could not be read: see the error column." if tally["error"] else ""
    summary += f" Unlike the training figures: {tally['unfamiliar']:,}." if tally["unfamiliar"] else ""
    log.info(summary)
