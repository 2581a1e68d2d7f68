"""The tables, plots and pictures of a run, made once for both the report and TensorBoard."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from figcls.evaluation.findings import Correlation, Findings, Table
from figcls.evaluation.metrics import Outcomes, precision_recall
from figcls.evaluation.trust import TARGETS, Suspect, coverage_curve
from figcls.report import cards, plots, tables
from figcls.report.parts import Exhibit, Missing
from figcls.report.wording import SPLITS, scored_splits

MOST_CURVES, MOST_BARS, MOST_POINTS = 30, 30, 400


def make_exhibits(
    findings: Findings, metrics: Mapping[str, Any], suspects: list[Suspect]
) -> dict[str, Exhibit | Missing]:
    """The sections in reading order, each under the name that is its anchor and its TensorBoard tag."""
    scored = {name: Outcomes.of(findings.splits[name]) for name in scored_splits(metrics) if name != "test_unrelated"}
    parts: dict[str, Exhibit | Missing] = {}
    if scored:
        name, outcomes = next(iter(scored.items()))
        per_class = metrics[name]["per_class"]
        parts |= {
            "confusion_matrix": _confusion(outcomes, list(per_class), SPLITS[name]),
            "mistakes": cards.mistakes(outcomes),
            "scores": Exhibit("Scores", tables.SCORES, rows=tables.scores(metrics)),
            "classes": Exhibit("Classes", tables.CLASSES.format(SPLITS[name]), rows=tables.classes(per_class)),
            "precision_recall": _precision_recall(outcomes, per_class),
            "coverage": _coverage(scored, metrics),
        }
    else:
        cause = "No labelled figure was held out. Give some a `split` of test, or draw them with `review --sample`."
        parts["scores"] = Missing("Scores, classes and mistakes", cause)
    if not metrics["thresholds"]:
        cause = "They are chosen on out-of-fold or validation figures, and never on test figures."
        parts["thresholds"] = Missing("Confidence thresholds", f"{cause} {findings.why_no_out_of_fold}")
    parts |= {"unfamiliar": cards.unfamiliar(findings), "suspects": cards.suspects(suspects, findings)}
    for name, title, text in (
        ("unreadable", "Unreadable figures", "They have no answer. Those with a label count as wrong."),
        ("left_out", "Left out of training", "The model was fitted without these figures."),
    ):
        if metrics[name]:
            parts[name] = Exhibit(title, text, rows=metrics[name])
    parts |= {f"details/{name}": _analysis(table) for name, table in findings.analyses.items()}
    if findings.correlation:
        parts["details/correlation"] = _correlation(findings.correlation)
    if findings.settings:
        text = "Those that you gave, and the main ones that the run used. config.yaml has all."
        parts["settings"] = Exhibit("Settings", text, rows=tables.settings(findings.settings))
    return parts | {title: Missing(title, cause) for title, cause in findings.missing.items()}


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


def _coverage(scored: Mapping[str, Outcomes], metrics: Mapping[str, Any]) -> Exhibit | Missing:
    curves = {}
    for name, outcomes in scored.items():
        curve = coverage_curve(outcomes)
        if points := len(curve.figures):
            kept = np.linspace(points - 1, 0, min(points, MOST_POINTS)).round().astype(int)[::-1]
            curves[SPLITS[name]] = curve.coverage.numpy()[kept], curve.accuracy.numpy()[kept]
    if not curves:
        return Missing("Accuracy against coverage", "No labelled figure could be read.")
    text = "Accept the answers at or above some confidence, and leave the rest to a person."
    if thresholds := metrics["thresholds"]:
        text += f" Thresholds are chosen on the {SPLITS[thresholds[0]['chosen_on']]} figures alone."
        text += "".join(f" {cause}" for cause in tables.why_no_threshold(metrics))
    plot = plots.accuracy_against_coverage(curves, TARGETS)
    return Exhibit("Accuracy against coverage", text, plot, tables.thresholds(thresholds))


def _correlation(correlation: Correlation) -> Exhibit:
    matrix = correlation.matrix.float().nan_to_num().numpy(force=True)
    text = "The linear correlation between all fused columns. Blocks that correlate say much the same."
    return Exhibit("Correlation of features", text, plots.correlation_matrix(matrix, correlation.widths))


def _analysis(table: Table) -> Exhibit:
    rows, plot = table.rows, None
    if table.chart and rows:
        drawn = rows[:MOST_BARS]
        shares = np.array([row.get(table.chart) for row in drawn], dtype=float).tolist()
        plot = plots.bars([str(next(iter(row.values()))) for row in drawn], shares, table.chart)
        rows = [{"#": number, **row} for number, row in enumerate(rows, 1)]
    return Exhibit(table.title, table.method, plot, rows)
