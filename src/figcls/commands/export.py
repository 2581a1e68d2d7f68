from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Column, Encoding, Overwrite, home, out_option


def export(
    source: Annotated[
        Path, typer.Argument(help="The folder of `sort` or `extract`, or a table.", parser=home, metavar="DATA")
    ],
    out: Annotated[Path, out_option("The folder for the data set and its README.md.")],
    format: Annotated[str, typer.Option(help="parquet, webdataset or folders.")] = "parquet",
    labels: Annotated[
        Path | None, typer.Option(help="The labels.csv that the review page saved.", parser=home, metavar="FILE")
    ] = None,
    only: Annotated[str, typer.Option(metavar="CLASSES", help="The classes to keep, such as 'GGEL,DM*'.")] = "",
    licence: Annotated[
        str, typer.Option("--licence", "--license", help="any, commercial, noncommercial, cc, or such as 'CC0,CC BY'.")
    ] = "any",
    min_confidence: Annotated[float, typer.Option(help="Of a model's answer. A person's label always passes.")] = 0.0,
    only_labelled: Annotated[bool, typer.Option("--only-labelled", help="Keep only what a person labelled.")] = False,
    keep_copies: Annotated[bool, typer.Option("--keep-copies", help="Keep near-copies.")] = False,
    keep_retracted: Annotated[bool, typer.Option("--keep-retracted", help="Keep retracted articles.")] = False,
    keep_doubtful_cuts: Annotated[bool, typer.Option("--keep-doubtful-cuts", help="Keep doubtful cuts.")] = False,
    overwrite: Overwrite = False,
    label: Annotated[str, typer.Option(metavar="NAME", help="The column that holds a person's labels.")] = "label",
    image_column: Column = None,
    caption_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Write chosen figures as a data set, each with its class, text and credit."""
    from figcls.curation.export import export
    from figcls.data.sources.manifest import TableOptions

    summary = export(
        source,
        out,
        format,
        labels=labels,
        only=only,
        licence=licence,
        min_confidence=min_confidence,
        only_labelled=only_labelled,
        keep_copies=keep_copies,
        keep_retracted=keep_retracted,
        keep_doubtful_cuts=keep_doubtful_cuts,
        overwrite=overwrite,
        label=label,
        options=TableOptions(image_column, caption_column, encoding=encoding),
    )
    print(summary)
