"""`figcls export`: write chosen figures as a data set that other programs open. docs/export.md is its manual.

The rows pass three times through lists on disk: they are read, then chosen, then written.
"""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from figcls.curation.export.card import CARD, write_card
from figcls.curation.export.filters import Filters
from figcls.curation.export.formats import FORMATS
from figcls.curation.export.output import export_folder
from figcls.curation.export.reading import read_source
from figcls.curation.export.selection import select
from figcls.curation.export.summary import Summary
from figcls.data.sources import existing
from figcls.data.sources.manifest import TableOptions
from figcls.errors import FigclsError
from figcls.runtime.spool import Spool


def export(
    source: str | Path,
    out: str | Path,
    format: str = "parquet",
    *,
    labels: str | Path | None = None,
    only: str | Sequence[str] = (),
    licence: str = "any",
    min_confidence: float = 0.0,
    only_labelled: bool = False,
    keep_copies: bool = False,
    keep_retracted: bool = False,
    keep_doubtful_cuts: bool = False,
    overwrite: bool = False,
    label: str = "label",
    options: TableOptions | None = None,
) -> Summary:
    """Write the figures of `source` that pass the filters into the folder `out`, with their credit and a data card.

    Args:
        source: the folder of `sort` or `extract`, or any other data that figcls reads.
        out: a new or empty folder or, with `overwrite`, an earlier export.
        format: `parquet`, `webdataset` or `folders`.
        labels: the file that the review page saved. By default, the newest `labels.csv` in the folder `source`.
        only: the classes to keep, as a list or parted by commas. `*` stands for any letters.
        licence: `any`, `commercial`, `noncommercial`, `cc`, or licences parted by commas, such as `CC0,CC BY`.
        min_confidence: the least confidence of a model's answer. A person's label always passes.
        only_labelled: keep only the figures that a person labelled.
        keep_copies, keep_retracted, keep_doubtful_cuts: keep these too.
        label, options: the columns and encoding of a table that figcls cannot read by itself.
    """
    if format not in FORMATS:
        raise FigclsError(f"There is no format {format!r}. The formats are {', '.join(FORMATS)}.")
    filters = Filters(only, licence, min_confidence, only_labelled, keep_copies, keep_retracted, keep_doubtful_cuts)
    [source], labels, out = existing(source), existing(labels)[0] if labels else None, Path(out).expanduser()
    with export_folder(out, overwrite) as folder, ExitStack() as spools:

        def new_list() -> Spool[Any]:  # beside the result, as the system's temporary folder may lie in memory
            return spools.enter_context(closing(Spool(folder.parent)))

        table = read_source(source, labels, label, options, new_list)
        filters.choose_classes(table.classes)
        chosen = select(table, filters, new_list)
        summary = Summary.of(out, table, chosen, filters)
        if not summary.exported:
            raise FigclsError(f"No figure is left to export.\n{summary.left_out_text()}")
        write_card(folder / CARD, summary, FORMATS[format](chosen, folder))
    return summary
