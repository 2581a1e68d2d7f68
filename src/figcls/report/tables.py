"""Parts of metrics.json as rows for people, in which floats are shares."""

from collections.abc import Mapping
from typing import Any

from figcls.data.taxonomy import spell_out
from figcls.report.wording import SPLITS, interval, scored_splits

Rows = list[dict[str, Any]]

SCORES = (
    "Test and validation figures were never trained on. Out-of-fold figures are the training figures, each predicted "
    "by a model that had not seen it. Intervals come from resampling whole groups of figures. Macro-F1 gives every "
    "class the same weight, and the calibration error is the mean gap between confidence and accuracy."
)
CLASSES = (
    "On the {} figures. Precision is the share of the answers of a class that are right, and recall the share of its "
    "figures that are found. F1 is their harmonic mean."
)


def scores(metrics: Mapping[str, Any]) -> Rows:
    """One row for each split that has labels."""
    rows = []
    for name in scored_splits(metrics):
        split = metrics[name]
        rows.append(
            {
                "Split": SPLITS[name],
                "Figures": split["n"],
                "Accuracy": split["accuracy"],
                "95 % interval": interval(split["accuracy_interval"]),
                "Macro-F1": split["macro_f1"],
                "Calibration error": split["calibration_error"],
            }
        )
    return rows


def classes(per_class: Mapping[str, Any]) -> Rows:
    """One numbered row for each class. The plots fall back on these numbers."""
    return [
        {
            "#": number,
            "Class": spell_out(name),
            "Figures": score["support"],
            "Precision": score["precision"],
            "Recall": score["recall"],
            "F1": score["f1"],
        }
        for number, (name, score) in enumerate(per_class.items(), 1)
    ]


def thresholds(entries: Rows) -> Rows:
    """One row for each target accuracy and split."""
    return [
        {
            "Target": entry["target"],
            "Confidence at least": str(entry["confidence"]),
            "Split": SPLITS[name],
            "Figures that clear it": entry[name]["figures"],
            "Coverage": entry[name]["coverage"],
            "Their accuracy": entry[name]["accuracy"],
        }
        for entry in entries
        for name in (entry["chosen_on"], "test")
        if name in entry
    ]


def why_no_threshold(metrics: Mapping[str, Any]) -> list[str]:
    """A sentence for each target accuracy that has no threshold."""
    said = []
    for entry in (entry for entry in metrics["thresholds"] if entry["confidence"] is None):
        target, least, split = f"{100 * entry['target']:g} %", entry["least_figures"], metrics[entry["chosen_on"]]
        if (answered := split["n"] - split["errors"]) < least:
            said.append(f"There are too few figures to show {target}: that takes {least}, and there are {answered}.")
        else:
            said.append(f"{target} is not reached by the {least} most confident answers, nor by any larger number.")
    return said


def settings(values: Mapping[str, Any]) -> Rows:
    """As text, since these floats are not shares."""
    return [{"Setting": name, "Value": str(value)} for name, value in values.items()]
