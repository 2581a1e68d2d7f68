from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Cluster, Column, Device, Encoding, Overwrite, Run, Sources, UseCache, out_option
from figcls.runtime.startup import loading


def predict(
    run: Run,
    sources: Sources,
    out: Annotated[
        Path | None, out_option("The table to write, or - to print it. By default, a short list is.")
    ] = None,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add a column for each class.")] = False,
    overwrite: Overwrite = False,
    device: Device = "auto",
    cache: UseCache = True,
    cluster: Cluster = None,
    image_column: Column = None,
    caption_column: Column = None,
    fulltext_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Say which class each figure is."""
    from figcls.data.sources.manifest import TableOptions
    from figcls.engine.predictions_file import predict

    options = TableOptions(image_column, caption_column, fulltext_column, encoding)
    predict(run, sources, out, probabilities, overwrite, device, cache, cluster, options, loading)
