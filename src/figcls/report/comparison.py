"""A comparison of runs, as a page and in the terminal."""

import itertools
import os
from pathlib import Path

from figcls.evaluation.comparison import Comparison, Standing
from figcls.report.summary import print_table
from figcls.report.tables import Rows
from figcls.report.wording import SPLITS, SYNTHETIC, counted, interval, points

METHOD = (
    "The gap to the best run is in points, with its paired 95 % interval from resampling groups of figures. "
    "If that includes 0, these figures cannot tell the two runs apart."
)


def write_comparison(comparison: Comparison, out: Path) -> None:
    """Write one HTML file with the table and the chart."""
    from figcls.report import pages, plots

    folders = [standing.run.folder for standing in comparison.standings]
    names = [
        _with_experiment(ending + standing.name.removeprefix(str(standing.run.folder)), standing)
        for standing, ending in zip(comparison.standings, _endings(folders), strict=True)
    ]
    scores = [standing.run.scores for standing in comparison.standings]
    shares, intervals = [score["accuracy"] for score in scores], [score["accuracy_interval"] for score in scores]
    quantity = f"{SPLITS[comparison.split].capitalize()} accuracy"
    page = pages.render(
        "comparison.html",
        title=_title(comparison),
        synthetic=comparison.synthetic,
        method=METHOD,
        quantity=quantity,
        rows=[{"#": rank, **row} for rank, row in enumerate(_rows(comparison), 1)],
        chart=plots.bars(names, shares, quantity, intervals),
    )
    out.write_text(page, encoding="utf-8")


def is_comparison(path: Path) -> bool:
    """Whether `write_comparison` wrote this file."""
    with path.open("rb") as file:
        return "<title>Comparison · figcls</title>".encode() in file.read(1000)


def print_comparison(comparison: Comparison) -> None:
    """Print the table on standard output."""
    rows = _rows(comparison)
    for row, standing in zip(rows, comparison.standings, strict=True):
        del row["Experiment"]  # one column fewer, so that 80 characters hold the table
        row["Run"] = _with_experiment(standing.name, standing)
    print_table(_title(comparison), rows, [METHOD, *[SYNTHETIC] * comparison.synthetic], text_columns={"Run"})


def _endings(folders: list[Path]) -> list[str]:
    """As few of the paths' last parts as tell them apart, since no more fits beside a bar."""
    paths = [Path(os.path.abspath(folder)).parts for folder in folders]  # noqa: PTH100
    count = next(count for count in itertools.count(1) if len({path[-count:] for path in paths}) == len(set(paths)))
    return [str(Path(*path[-count:])) for path in paths]


def _with_experiment(name: str, standing: Standing) -> str:
    experiment = standing.run.metrics["experiment"]
    return name if experiment in name else f"{name}: {experiment}"


def _title(comparison: Comparison) -> str:
    figures = counted(comparison.n, f"{'synthetic ' * comparison.synthetic}{SPLITS[comparison.split]} figure")
    return f"{counted(len(comparison.standings), 'run')} on {figures}"


def _rows(comparison: Comparison) -> Rows:
    return [
        {
            "Run": standing.name,
            "Experiment": standing.run.metrics["experiment"],
            "Accuracy": standing.run.scores["accuracy"],
            "95 % interval": interval(standing.run.scores["accuracy_interval"]),
            "Macro-F1": standing.run.scores["macro_f1"],
            "Gap to the best": _gap(standing),
        }
        for standing in comparison.standings
    ]


def _gap(standing: Standing) -> str:
    if standing.difference_interval is None:
        return "–"
    low, high = map(points, standing.difference_interval)
    return f"{points(standing.difference)} ({low} to {high})"
