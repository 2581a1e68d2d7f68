"""The `figcls` command. Each command imports its machinery only once its arguments have been checked."""

import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from figcls.console import plain_errors, speak
from figcls.outputs import check_file, free_name, result_file
from figcls.runs import check_target, model_folder, numbered_run_folder, run_folder
from figcls.startup import loading, print_any_name

app = typer.Typer(
    help="Tell what kind of picture a biomedical figure is.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _home(path: str) -> Path:
    return Path(path).expanduser()


Run = Annotated[Path, typer.Argument(help="A run folder written by `figcls train`.", parser=_home, metavar="RUN")]
Sources = Annotated[list[Path], typer.Argument(help="Images, folders or manifests.", parser=_home, metavar="DATA...")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Column = Annotated[str | None, typer.Option(metavar="NAME", help="The manifest's column, if it has no usual name.")]
Encoding = Annotated[str | None, typer.Option(help="Of a manifest that is not Unicode, such as cp1251 or gbk.")]


def _out(help: str) -> typer.models.OptionInfo:
    return typer.Option("--out", "-o", help=help, parser=_home, metavar="PATH")


@app.command()
def train() -> None:
    """Train a model: figcls train data.path=figures/ out=runs/a. `figcls train --help` lists the settings."""
    del sys.argv[1]
    runpy.run_module("figcls.train", run_name="__main__", alter_sys=True)  # DDP starts its other ranks as this module


@app.command()
def predict(
    run: Run,
    sources: Sources,
    out: Annotated[Path | None, _out("The table to write, or - to print it. By default, a short list is.")] = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
    image_column: Column = None,
    caption_column: Column = None,
    fulltext_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Say which class each figure is."""
    from figcls.commands.predict import predict
    from figcls.data.manifest import TableOptions

    options = TableOptions(image_column, caption_column, fulltext_column, encoding)
    predict(run, sources, options, out, overwrite, device)


@app.command()
def evaluate(
    run: Run,
    sources: Sources,
    out: Annotated[Path | None, _out("The folder to write. By default RUN-evaluation.")] = None,
    label: Annotated[
        str | None, typer.Option(help="The manifest's label column. By default the one trained on.")
    ] = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
    image_column: Column = None,
    caption_column: Column = None,
    fulltext_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Score a model on labelled figures: on their test split if they have one, else on all."""
    from figcls.data.manifest import TableOptions
    from figcls.settings import read_labelled

    folder, options = model_folder(run), TableOptions(image_column, caption_column, fulltext_column, encoding)
    if out:
        check_target(out, overwrite, "--overwrite", has_model=False)
    figures, label = read_labelled(sources, label, options, folder)
    command = " ".join(map(str, [folder, *sources, label]))
    with (
        run_folder(out, overwrite, "--overwrite", command, has_model=False)
        if out
        else numbered_run_folder(Path(f"{run.resolve()}-evaluation"), command)
    ) as result:
        with loading():
            from figcls.commands.evaluate import evaluate_model
            from figcls.models.storage import load
            from figcls.report.summary import print_summary

            model = load(folder, device)
        metrics = evaluate_model(model, folder, figures, label, sources, result)
    print_summary(metrics)
    print(f"Report: {result.out / 'report.html'}")


@app.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(help="Runs, or folders of runs.", parser=_home, metavar="RUNS...")],
    out: Annotated[Path | None, _out("The page with the table and chart. By default comparison.html.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank runs that share a test set."""
    from figcls.evaluation.comparison import compare
    from figcls.report.comparison import is_comparison, print_comparison, write_comparison

    out = out or (Path("comparison.html") if overwrite else free_name(Path("comparison.html")))
    check_file(out, overwrite, is_comparison)
    comparison = compare(runs)
    print_comparison(comparison)
    with result_file(out, overwrite, is_comparison) as file:
        write_comparison(comparison, file)
    print(f"Chart: {out}")


@app.command()
def extract(
    sources: Annotated[
        list[Path], typer.Argument(help="JATS articles, archives of them, or images.", parser=_home, metavar="INPUT...")
    ],
    out: Annotated[Path, _out("The folder for the figures and their manifest.csv.")],
    panels: Annotated[bool, typer.Option("--panels", help="Split compound figures into their panels.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Collect the figures of articles, with their captions and text."""
    from figcls.curation.extract import extract

    print(extract(sources, out, panels=panels, overwrite=overwrite))


@app.command()
def review(
    sources: Sources,
    out: Annotated[Path, _out("The page to write.")] = Path("review.html"),
    sample: Annotated[int | None, typer.Option(min=1, help="Show a random sample, to label as a test split.")] = None,
    label: Annotated[str, typer.Option(help="The column that holds the labels.")] = "label",
    seed: Annotated[int, typer.Option(min=0, help="Of the sample.")] = 0,
    overwrite: Overwrite = False,
    class_folders: Annotated[bool, typer.Option("--class-folders", help="Take folders' names as labels.")] = False,
    image_column: Column = None,
    caption_column: Column = None,
    fulltext_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Write an offline page for labelling figures and correcting predictions."""
    from figcls.curation.review import review
    from figcls.data.manifest import TableOptions

    options = TableOptions(image_column, caption_column, fulltext_column, encoding)
    print(review(sources, out, sample, label, seed, overwrite, class_folders, options))


def main() -> None:
    if sys.argv[1:2] == ["train"]:  # its arguments are Hydra's
        train()
        return
    speak()
    print_any_name()
    with plain_errors():
        app()
