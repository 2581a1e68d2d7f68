"""Rank finished runs on the figures that they share. Nothing here needs torch."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from figcls.data.figure import Figure
from figcls.data.labels import unify_labels
from figcls.data.sources.manifest import read_manifest
from figcls.errors import FigclsError
from figcls.evaluation.bootstrap import difference_interval

SPLITS = {"test": ("test", "predicted"), "out_of_fold": ("train", "out_of_fold"), "val": ("val", "predicted")}
"""What runs can be ranked by: the `split` of those rows in predictions.csv, and the column of their answers."""


class Answer(NamedTuple):
    """A scored row of predictions.csv. Sorting lines up the rows of different runs."""

    content: str
    """The fingerprint, or the id of an unreadable figure."""
    label: str
    id: str
    group: str
    predicted: str


@dataclass
class Run:
    """A run folder, read back."""

    folder: Path
    metrics: dict[str, Any]
    overrides: list[str] | None
    """None for the result of `evaluate`."""
    answers: list[Answer]
    scores: dict[str, Any]
    """Those of the split that is compared."""

    @property
    def correct(self) -> np.ndarray:
        return np.array([answer.predicted == answer.label for answer in self.answers])


@dataclass
class Standing:
    """A run's place in a comparison."""

    name: str
    run: Run
    difference: float
    """Its accuracy less the best run's."""
    difference_interval: tuple[float, float] | None
    """None for the best run."""


@dataclass
class Comparison:
    """Runs on the same figures, the most accurate first."""

    split: str
    standings: list[Standing]
    n: int
    synthetic: bool


def compare(folders: Sequence[Path | str], split: str = "test") -> Comparison:
    """Compare runs, given as run folders or as folders with runs anywhere below them, on one of the `SPLITS`."""
    if split not in SPLITS:
        raise FigclsError(f"Runs are ranked by {' or '.join(SPLITS)}, not by {split!r}.")
    found: dict[Path, Path] = {}
    for folder in (Path(folder).expanduser() for folder in folders):
        if not folder.is_dir():
            raise FigclsError(f"{folder} is not a folder. Give the folder of a run, or a folder of runs.")
        if not (below := list(_run_folders(folder))):
            raise FigclsError(f"There is no run in {folder}. A run is a folder with metrics.json and predictions.csv.")
        found = {path.resolve(): path for path in below} | found
    if not found:
        raise FigclsError("Give the folders of the runs to compare.")
    runs = [_read_run(folder, split) for folder in sorted(found.values())]
    for run in runs[1:]:
        _refuse_different(runs[0], run, split)

    runs.sort(key=lambda run: -run.scores["accuracy"])
    best = runs[0].correct
    # Runs may have been told different groups. The coarsest gives the intervals that claim least.
    groupings = ([answer.group for answer in run.answers] for run in runs)
    groups = min(groupings, key=lambda groups: len(set(groups) - {""}) + groups.count(""))
    standings = [
        Standing(
            _name(run, runs),
            run,
            float(run.correct.mean() - best.mean()),
            None if run is runs[0] else difference_interval(run.correct, best, groups),
        )
        for run in runs
    ]
    return Comparison(split, standings, len(best), any(run.metrics.get("synthetic") for run in runs))


def _run_folders(folder: Path) -> Iterator[Path]:
    if _is_run(folder):
        yield folder
        return
    for child in folder.iterdir():
        # A run is written in a hidden folder until it is whole. A link may name a run, but is not searched.
        if not child.name.startswith(".") and child.is_dir() and (_is_run(child) or not child.is_symlink()):
            yield from _run_folders(child)


def _is_run(folder: Path) -> bool:
    return (folder / "metrics.json").is_file() and (folder / "predictions.csv").is_file()


def _read_run(folder: Path, split: str) -> Run:
    try:
        metrics = json.loads((folder / "metrics.json").read_bytes())
        if not (scores := metrics.get(split, {})).get("n"):
            others = "".join(f" Give --by {name}." for name in SPLITS if name in metrics and name != split)
            raise FigclsError(f"{folder} has no labelled {split} figures.{others} Or score it with `figcls evaluate`.")
        config = yaml.safe_load((folder / "config.yaml").read_bytes()) if (folder / "config.yaml").exists() else {}
        figures = read_manifest(folder / "predictions.csv", metrics.get("label_column", "label"))
        unify_labels(figures, scores.get("per_class", ()))
        side, column = SPLITS[split]
        rows = (f for f in figures if f.split == side and f.label and (side != "train" or f.columns[column]))
        answers = sorted(_answer(figure, column) for figure in rows)
        run = Run(folder, metrics, config.get("overrides"), answers, scores)
        unchanged = len(answers) == scores["n"] and np.isclose(run.correct.mean(), scores["accuracy"])
    except (ValueError, KeyError, AttributeError, TypeError, yaml.YAMLError) as error:
        cause = f"they lack {error}" if isinstance(error, KeyError) else error
        raise FigclsError(f"The files in {folder} are not as figcls wrote them: {cause}") from error
    if not unchanged:
        raise FigclsError(
            f"{folder / 'predictions.csv'} no longer agrees with metrics.json. "
            "To score a model against changed labels, use `figcls evaluate`."
        )
    return run


def _answer(figure: Figure, column: str) -> Answer:
    row = figure.columns
    group = row.get("split_group") or figure.group or ""
    return Answer(row["fingerprint"] or figure.id, str(figure.label), figure.id, group, row[column])


def _refuse_different(first: Run, second: Run, split: str) -> None:
    if [answer[:2] for answer in first.answers] == [answer[:2] for answer in second.answers]:
        return
    differences = []
    for run, other in ((first, second), (second, first)):
        extra = Counter(answer.content for answer in run.answers) - Counter(answer.content for answer in other.answers)
        if extra:
            example = next(answer.id for answer in run.answers if answer.content in extra)
            differences.append(f"{extra.total():,} of {len(run.answers):,} are only in {run.folder}, such as {example}")
    if differences:
        difference = f"{split} figures: {'; '.join(differences)}"
    else:
        pairs = [(a, b) for a, b in zip(first.answers, second.answers, strict=True) if a.label != b.label]
        a, b = pairs[0]
        difference = f"labels for {len(pairs):,} of their {split} figures: {a.id} is '{a.label}' against '{b.label}'"
    raise FigclsError(
        f"{first.folder} and {second.folder} have different {difference}. "
        "Score both on one set with `figcls evaluate`, and compare those results."
    )


def _name(run: Run, runs: list[Run]) -> str:
    """The path, and the overrides that set the run apart from others of its experiment."""
    siblings = [other.overrides for other in runs if other.metrics["experiment"] == run.metrics["experiment"]]
    own = [
        override
        for override in run.overrides or []
        if not override.startswith(("out=", "overwrite=", "experiment="))
        and any(other is not None and override not in other for other in siblings)
    ]
    return f"{run.folder} ({', '.join(own)})" if own else str(run.folder)
