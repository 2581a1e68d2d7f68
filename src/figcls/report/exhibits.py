"""The tables, plots and pictures of a run, made once for both the report and TensorBoard."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from figcls.data.figure import Figure
from figcls.evaluation.findings import Findings, Table
from figcls.evaluation.metrics import Outcomes, precision_recall
from figcls.evaluation.trust import TARGETS, Suspect, coverage_curve
from figcls.report import plots, tables
from figcls.report.thumbnails import thumbnail
from figcls.report.wording import SPLITS, counted, scored_splits
from figcls.runtime.threads import in_threads

MOST_CARDS, MOST_CURVES, MOST_BARS, MOST_POINTS = 15, 30, 30, 400
CARD_SIDE = 256


@dataclass
class Card:
    """A figure on which its label and the model disagree."""

    figure: Figure
    picture: Image.Image | None
    predicted: str
    confidence: float


@dataclass
class Exhibit:
    """One section: any of a plot, a table and some figures, with the words that explain them."""

    title: str
    text: str
    plot: bytes | None = None
    rows: list[dict[str, Any]] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)


def make_exhibits(findings: Findings, metrics: Mapping[str, Any], suspects: list[Suspect]) -> dict[str, Exhibit]:
    """The sections in reading order, each under the name that is its anchor and its TensorBoard tag."""
    scored = {name: Outcomes.of(findings.splits[name]) for name in scored_splits(metrics) if name != "test_unrelated"}
    exhibits: dict[str, Exhibit | None] = {}
    if scored:
        name, outcomes = next(iter(scored.items()))
        per_class = metrics[name]["per_class"]
        exhibits |= {
            "scores": Exhibit("Scores", tables.SCORES, rows=tables.scores(metrics)),
            "confusion_matrix": _confusion(outcomes, list(per_class), SPLITS[name]),
            "classes": Exhibit("Classes", f"On the {SPLITS[name]} figures.", rows=tables.classes(per_class)),
            "precision_recall": _precision_recall(outcomes, per_class),
            "worst_mistakes": _mistakes(outcomes),
            "coverage": _coverage(scored, metrics["thresholds"]),
            "suspects": _suspects(suspects),
        }
    for name, title, text in (
        ("unreadable", "Unreadable figures", "They have no answer. Those with a label count as wrong."),
        ("left_out", "Left out of training", "The model was fitted without these figures."),
    ):
        exhibits[name] = Exhibit(title, text, rows=metrics[name]) if metrics[name] else None
    exhibits |= {f"analyses/{name}": _analysis(table) for name, table in findings.analyses.items()}
    if findings.correlation is not None:
        matrix = findings.correlation.matrix.float().nan_to_num().numpy(force=True)
        text = "The linear correlation between all fused columns. Blocks that correlate say much the same."
        plot = plots.correlation_matrix(matrix, findings.correlation.widths)
        exhibits["correlation"] = Exhibit("Correlation of features", text, plot)
    exhibits["settings"] = (
        Exhibit("Settings", "", rows=tables.settings(findings.settings)) if findings.settings else None
    )
    return {name: exhibit for name, exhibit in exhibits.items() if exhibit}


def _confusion(outcomes: Outcomes, classes: list[str], split: str) -> Exhibit:
    present = [outcomes.classes.index(name) for name in classes]
    counts = outcomes.confusion()[present][:, [*present, -1]].numpy()
    text = f"Numbers of {split} figures. Blue is right and orange is wrong, darker for a larger share of the row."
    if len(classes) > plots.MOST_CLASSES:
        text += f" Of {len(classes):,} classes, the {plots.MOST_CLASSES} with the most mistakes are drawn."
    return Exhibit("Confusion matrix", text, plots.confusion_matrix(counts, classes))


def _precision_recall(outcomes: Outcomes, per_class: Mapping[str, Any]) -> Exhibit:
    labelled = [name for name, scores in per_class.items() if scores["support"]]
    weakest = set(sorted(labelled, key=lambda name: per_class[name]["f1"])[:MOST_CURVES])
    curves = {}
    for position, name in enumerate(per_class):
        if name in weakest:
            recall, precision, average = precision_recall(outcomes, name)
            curves[position] = recall.numpy(), precision.numpy(), average
    text = "Each class against the rest, as the probability required of it falls. AP is the average precision."
    if len(labelled) > MOST_CURVES:
        text += f" The {MOST_CURVES} classes with the lowest F1 are drawn."
    return Exhibit("Precision and recall", text, plots.precision_recall_curves(curves, list(per_class)))


def _mistakes(outcomes: Outcomes) -> Exhibit:
    confidence = outcomes.confidence
    order = confidence.argsort(descending=True, stable=True)
    wrong = order[(outcomes.answered & ~outcomes.correct)[order]].tolist()
    cards = _cards(
        (outcomes.figures[row], outcomes.classes[int(outcomes.predicted[row])], float(confidence[row]))
        for row in wrong[:MOST_CARDS]
    )
    text = f"{len(cards)} of {counted(len(wrong), 'wrong answer')}, the most confident first."
    return Exhibit("Worst mistakes", text if wrong else "No answer was wrong.", cards=cards)


def _coverage(scored: Mapping[str, Outcomes], thresholds: list[dict[str, Any]]) -> Exhibit | None:
    curves = {}
    for name, outcomes in scored.items():
        curve = coverage_curve(outcomes)
        if points := len(curve.figures):
            kept = np.linspace(points - 1, 0, min(points, MOST_POINTS)).round().astype(int)[::-1]
            curves[SPLITS[name]] = curve.coverage.numpy()[kept], curve.accuracy.numpy()[kept]
    if not curves:
        return None
    text = "Accept the answers at or above some confidence, and leave the rest to a person."
    if thresholds:
        text += f" Each threshold was chosen on the {SPLITS[thresholds[0]['chosen_on']]} figures alone."
    plot = plots.accuracy_against_coverage(curves, TARGETS)
    return Exhibit("Accuracy against coverage", text, plot, tables.thresholds(thresholds))


def _suspects(suspects: list[Suspect]) -> Exhibit | None:
    if not suspects:
        return None
    doubted = [suspect for suspect in suspects if suspect.predicted != suspect.figure.label]
    cards = _cards((suspect.figure, suspect.predicted, suspect.confidence) for suspect in doubted[:MOST_CARDS])
    text = (
        f"Models that had not seen them disagree with the label of {counted(len(doubted), 'training figure')} "
        f"out of {len(suspects):,}. The most doubtful come first, and suspects.csv ranks them all."
    )
    return Exhibit("Likely mislabelled", text, cards=cards)


def _cards(answers: Iterable[tuple[Figure, str, float]]) -> list[Card]:
    """Of figures, each with the class that it was taken for and the confidence."""
    return list(in_threads(lambda answer: Card(answer[0], thumbnail(answer[0], CARD_SIDE), *answer[1:]), answers))


def _analysis(table: Table) -> Exhibit:
    rows, plot = table.rows, None
    if table.chart and rows:
        drawn = rows[:MOST_BARS]
        shares = np.array([row.get(table.chart) for row in drawn], dtype=float).tolist()
        plot = plots.bars([str(next(iter(row.values()))) for row in drawn], shares, table.chart)
        rows = [{"#": number, **row} for number, row in enumerate(rows, 1)]
    return Exhibit(table.title, table.method, plot, rows)
