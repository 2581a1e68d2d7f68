from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Column, Device, Encoding, Overwrite, Run, Sources, UseCache, home, out_option
from figcls.runtime.runs import check_target, describe_model, model_folder, numbered_run_folder, run_folder
from figcls.runtime.startup import loading


def evaluate(
    run: Run,
    sources: Sources,
    out: Annotated[Path | None, out_option("The folder to write. By default RUN-evaluation.")] = None,
    label: Annotated[
        str | None, typer.Option(help="The manifest's label column. By default the one trained on.")
    ] = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
    cache: UseCache = True,
    image_column: Column = None,
    caption_column: Column = None,
    fulltext_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Score a model on labelled figures: on their test split if they have one, else on all."""
    from figcls.data.columns import find_column
    from figcls.data.sources import read_figures, require_labels
    from figcls.data.sources.manifest import TableOptions

    folder, options = model_folder(run), TableOptions(image_column, caption_column, fulltext_column, encoding)
    if out:
        check_target(out, overwrite, "--overwrite", has_model=False)
    classes, trained = describe_model(folder)
    figures = read_figures(sources, label or "label", options, classes)
    if label is None and trained != "label" and find_column(figures[0].columns, trained):
        figures, label = read_figures(sources, trained, options, classes), trained
    require_labels(figures, sources, label := label or "label")
    command = " ".join(map(str, [folder, *sources, label]))
    with (
        run_folder(out, overwrite, "--overwrite", command, has_model=False)
        if out
        else numbered_run_folder(Path(f"{home(run).resolve()}-evaluation"), command)
    ) as result:
        with loading():
            from figcls.engine.predictor import load
            from figcls.report.evaluate import evaluate_model
            from figcls.report.summary import print_summary

            predictor = load(folder, device, cache)
        metrics = evaluate_model(predictor, folder, figures, label, sources, result)
    print_summary(metrics)
    print(f"Report: {result.out / 'report.html'}")
