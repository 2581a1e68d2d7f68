"""The `figcls` command. Each command imports its machinery only once its arguments have been checked."""

import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from figcls.console import plain_errors, speak
from figcls.files import refuse_existing
from figcls.runs import check_target, free_name, model_folder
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
    out: Annotated[Path | None, _out("The table to write. Without it, the answers are printed.")] = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Say which class each figure is."""
    from figcls.data.sources import read_figures

    folder = model_folder(run)
    if out:
        refuse_existing(out, overwrite)
    figures = read_figures(sources)

    with loading():
        from figcls.models.batch import predict_figures
        from figcls.models.storage import load

        model = load(folder, device)
    predict_figures(model, figures, out)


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
) -> None:
    """Score a model on labelled figures: on their test split if they have one, else on all."""
    from figcls.settings import read_labelled

    folder = model_folder(run)
    out = out or free_name(Path(f"{run.resolve()}-evaluation"))
    check_target(out, overwrite, "--overwrite", has_model=False)
    figures, label = read_labelled(sources, label, folder)

    with loading():
        from figcls.models.storage import load
        from figcls.report.evaluate import evaluate_model
        from figcls.report.summary import print_summary

        model = load(folder, device)
    print_summary(evaluate_model(model, folder, figures, label, sources, out, overwrite))
    print(f"Report: {out / 'report.html'}")


@app.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(help="Runs, or folders of runs.", parser=_home, metavar="RUNS...")],
    out: Annotated[Path | None, _out("The page with the table and chart. By default comparison.html.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank runs that share a test set."""
    from figcls.evaluation.comparison import compare
    from figcls.report.comparison import print_comparison, write_comparison

    out = out or (Path("comparison.html") if overwrite else free_name(Path("comparison.html")))
    refuse_existing(out, overwrite)
    comparison = compare(runs)
    print_comparison(comparison)
    write_comparison(comparison, out)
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
) -> None:
    """Write an offline page for labelling figures and correcting predictions."""
    from figcls.curation.review import review

    print(review(sources, out, sample=sample, label=label, seed=seed, overwrite=overwrite))


def main() -> None:
    if sys.argv[1:2] == ["train"]:  # its arguments are Hydra's
        train()
        return
    speak()
    print_any_name()
    with plain_errors():
        app()
