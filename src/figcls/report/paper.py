"""The paper's Figures 4 and 5, drawn from our runs: `python -m figcls.report.paper RUNS_FOLDER`."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from figcls.data.taxonomy import spell_out
from figcls.errors import FigclsError
from figcls.evaluation.comparison import Comparison, Run, compare
from figcls.report import plots
from figcls.report.canvas import BLUE, GREEN, ORANGE
from figcls.report.wording import percent
from figcls.runtime.console import enable_output, log, plain_errors
from figcls.runtime.outputs import result_file

TEXTUAL, VISUAL, MIXED, PUBLISHED = ("textual", ORANGE), ("visual", GREEN), ("mixed", BLUE), ("the paper", "#a9b2bd")
RUNS = {
    "visual_svm": VISUAL,
    "text_svm": TEXTUAL,
    "mixed_svm": MIXED,
    "hierarchical_svm": MIXED,
    "mixed_decaf": MIXED,
    "late_fusion": MIXED,
    "googlenet_prelu": VISUAL,
    "resnet_pinv": VISUAL,
    "mixed_nmf": MIXED,
    "ensemble": MIXED,
}
"""The paper's runs 1 to 10, in order."""
PUBLISHED_ACCURACY = {"ensemble": 0.8843, "resnet_pinv": 0.8537, "text_svm": 0.7222}
IMAGECLEF_2016_PANELS = 4166
FIGURE_5 = ("text_svm", "visual_svm", "resnet_pinv", "ensemble")
SOFTWARE = "figcls.report.paper"
"""Marks the pictures as ours, so that a later call may replace them."""


def write_paper_figures(folders: Sequence[Path | str], out_folder: Path) -> list[Path]:
    """Write figure4.png and figure5.png from those of the ten runs that are there, and give their paths."""
    comparison = compare(folders)
    runs = _paper_runs(comparison)
    data = "synthetic data" if comparison.synthetic else f"{comparison.n:,} figures"
    pictures = {out_folder / "figure4.png": _accuracies(runs, data)}
    if matrices := [runs[name] for name in FIGURE_5 if name in runs]:
        pictures[out_folder / "figure5.png"] = _confusions(matrices, data)
    for path, png in pictures.items():
        with result_file(path, True, _is_ours) as file:
            marks = PngInfo()
            marks.add_text("Software", SOFTWARE)
            Image.open(io.BytesIO(png)).save(file, pnginfo=marks)
    return list(pictures)


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return SOFTWARE.encode() in file.read(200)


def _paper_runs(comparison: Comparison) -> dict[str, Run]:
    """By experiment, the most accurate first."""
    runs: dict[str, Run] = {}
    for run in (standing.run for standing in comparison.standings):
        name = run.metrics["experiment"]
        if name in runs:
            raise FigclsError(f"{runs[name].folder} and {run.folder} are both runs of {name}. Give one of each.")
        if name in RUNS:
            runs[name] = run
    if not runs:
        raise FigclsError(f"None of these runs is one of the paper's: {', '.join(RUNS)}.")
    if missing := [name for name in RUNS if name not in runs]:
        log.warning(f"Drawn without {', '.join(missing)}: no such run was found.")
    return runs


def _title(experiment: str) -> str:
    return f"Run {list(RUNS).index(experiment) + 1}: {experiment}"


def _accuracies(runs: dict[str, Run], data: str) -> bytes:
    bars = []
    for name, run in runs.items():
        bars.append(
            (_title(name), run.metrics["test"]["accuracy"], run.metrics["test"]["accuracy_interval"], RUNS[name])
        )
        if name in PUBLISHED_ACCURACY and _is_imageclef_2016(run):
            bars.append(
                (f"in the paper ({100 * PUBLISHED_ACCURACY[name]:.2f})", PUBLISHED_ACCURACY[name], (), PUBLISHED)
            )
    names, shares, intervals, kinds = zip(*bars, strict=True)
    return plots.bars(names, shares, f"Test accuracy on {data}", intervals, kinds)


def _is_imageclef_2016(run: Run) -> bool:
    labels = {answer.label for answer in run.answers}
    return len(run.answers) == IMAGECLEF_2016_PANELS and all(spell_out(label) != label for label in labels)


def _confusions(runs: list[Run], data: str) -> bytes:
    """The matrices over the same classes, two in a row."""
    classes = sorted({name for run in runs for name in run.metrics["test"]["per_class"]})
    position = {name: index for index, name in enumerate([*classes, ""])}
    panels = []
    for run in runs:
        counts = np.zeros((len(classes), len(classes) + 1), dtype=int)
        for answer in run.answers:
            counts[position[answer.label], position[answer.predicted]] += 1
        title = f"{_title(run.metrics['experiment'])}, {percent(run.metrics['test']['accuracy'])} on {data}"
        panels.append(Image.open(io.BytesIO(plots.confusion_matrix(counts, classes, title))))
    width, height = (40 + max(panel.size[side] for panel in panels) for side in (0, 1))
    page = Image.new("RGB", (width * min(len(panels), 2), height * ((len(panels) + 1) // 2)), "white")
    for place, panel in enumerate(panels):
        page.paste(panel, (place % 2 * width + 20, place // 2 * height + 20))
    buffer = io.BytesIO()
    page.save(buffer, "PNG")
    return buffer.getvalue()


def main(
    folders: Annotated[list[Path], typer.Argument(help="Runs, or folders of runs.")],
    out: Annotated[Path | None, typer.Option(help="Where to write. By default, the first folder.")] = None,
) -> None:
    """Draw the paper's Figures 4 and 5 as figure4.png and figure5.png."""
    enable_output()
    with plain_errors():
        for path in write_paper_figures(folders, (out or folders[0]).expanduser()):
            log.info(f"Wrote {path}")


if __name__ == "__main__":
    typer.run(main)
