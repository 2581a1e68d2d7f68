"""Parts of metrics.json as rows for people, in which floats are shares."""

from collections.abc import Mapping
from typing import Any

from figcls.data.taxonomy import spell_out
from figcls.report.wording import SPLITS, interval, scored_splits

Rows = list[dict[str, Any]]

SCORES = (
    "Intervals come from resampling whole groups of figures. "
    "The calibration error is the mean gap between confidence and accuracy."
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
    rows = []
    for entry in entries:
        if entry["confidence"] is None:
            rows.append({"Target": entry["target"], "Confidence at least": "not reached"})
        rows += [
            {
                "Target": entry["target"],
                "Confidence at least": str(entry["confidence"]),
                "Split": SPLITS[name],
                "Figures that clear it": entry[name]["figures"],
                "Coverage": entry[name]["coverage"],
                "Their accuracy": entry[name]["accuracy"],
            }
            for name in (entry["chosen_on"], "test")
            if name in entry
        ]
    return rows


def settings(values: Mapping[str, Any]) -> Rows:
    """As text, since these floats are not shares."""
    return [{"Setting": name, "Value": str(value)} for name, value in values.items()]
