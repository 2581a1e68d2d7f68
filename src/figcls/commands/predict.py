from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Column, Device, Encoding, Overwrite, Run, Sources, UseCache, out_option
from figcls.runtime.runs import describe_model, model_folder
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
    image_column: Column = None,
    caption_column: Column = None,
    fulltext_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Say which class each figure is."""
    from figcls.data.sources import read_figures
    from figcls.data.sources.manifest import TableOptions
    from figcls.engine.predictions_file import STANDARD_OUTPUT, check_output, write_predictions

    folder, options = model_folder(run), TableOptions(image_column, caption_column, fulltext_column, encoding)
    out = out or (STANDARD_OUTPUT if probabilities else None)
    figures = read_figures(sources, options=options, classes=describe_model(folder)[0], class_folders=False)
    check_output(out, overwrite, figures, sources)
    with loading():
        from figcls.engine.predictor import load

        predictor = load(folder, device, cache)
    write_predictions(predictor, figures, out, overwrite, probabilities)
