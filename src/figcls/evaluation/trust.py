"""When to believe the model, and when to doubt a label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from figcls.data.figure import Figure
from figcls.evaluation.metrics import Outcomes
from figcls.models.predictions import Predictions

TARGETS = (0.95, 0.99)
STEPS = 10_000
"""Predictions files give the confidence to four decimals, and people apply thresholds to those."""


@dataclass
class Coverage:
    """What accepting only the answers at or above each distinct confidence gives, from the highest down."""

    confidence: Tensor
    figures: Tensor
    accuracy: Tensor
    coverage: Tensor
    """A share of all labelled figures. It ends below 1 if some have an error."""


@dataclass
class Suspect:
    """A training figure, with what a model that had not seen it made of it."""

    figure: Figure
    predicted: str
    confidence: float
    label_probability: float
    suspicion: float
    """The probability of the likeliest other class less that of the label: from -1 to 1."""


def coverage_curve(outcomes: Outcomes) -> Coverage:
    """Accuracy against coverage."""
    confidence, order = _as_written(outcomes)[outcomes.answered].sort(descending=True)
    right = outcomes.correct[outcomes.answered][order].cumsum(0).double()
    # No threshold can part figures of equal confidence, so only the last of them is a point of the curve.
    levels, ties = confidence.unique_consecutive(return_counts=True)
    figures = ties.cumsum(0)
    return Coverage(levels, figures, right[figures - 1] / figures, figures.double() / len(outcomes.figures))


def thresholds(splits: Mapping[str, Predictions]) -> list[dict[str, Any]]:
    """For each target accuracy, the lowest confidence that reaches it out of fold (else on `val`), and its result.

    The test figures only report. `confidence` is None if the target is not reached by `least_figures` or more.
    """
    scored = {name: Outcomes.of(predictions) for name, predictions in splits.items()}
    scored = {name: outcomes for name, outcomes in scored.items() if outcomes.figures}
    source = next((name for name in ("out_of_fold", "val") if name in scored), None)
    if source is None:
        return []
    curve = coverage_curve(scored[source])
    found = []
    for target in TARGETS:
        # A handful of right answers does not show 99 %: ask for enough figures that one mistake would be allowed.
        least = round(1 / (1 - target))
        confidence = _lowest_confidence(curve, target, least)
        entry: dict[str, Any] = {
            "target": target,
            "confidence": confidence,
            "chosen_on": source,
            "least_figures": least,
        }
        if confidence is not None:
            entry |= {name: _cleared(scored[name], confidence) for name in (source, "test") if name in scored}
        found.append(entry)
    return found


def suspects(predictions: Predictions) -> list[Suspect]:
    """The labelled, readable figures of out-of-fold predictions, the likeliest to be mislabelled first.

    The order is the normalised margin of Northcutt, Jiang and Chuang's confident learning.
    """
    outcomes = Outcomes.of(predictions)
    labels = outcomes.truth[:, None]
    own = outcomes.probabilities.gather(1, labels)[:, 0]
    suspicion = outcomes.probabilities.scatter(1, labels, 0).amax(1) - own
    order = suspicion.argsort(descending=True, stable=True)
    order = order[outcomes.answered[order]]
    columns = (values[order].tolist() for values in (outcomes.predicted, outcomes.confidence, own, suspicion))
    return [
        Suspect(outcomes.figures[row], outcomes.classes[predicted], *scores)
        for row, predicted, *scores in zip(order.tolist(), *columns, strict=True)
    ]


def _lowest_confidence(curve: Coverage, target: float, least: int) -> float | None:
    reached = torch.nonzero((curve.figures >= least) & (curve.accuracy >= target))
    if not len(reached):
        return None
    last = int(reached[-1])
    lowest, *rejected = curve.confidence[last : last + 2].tolist()
    # The fewest decimals that still part the last figure accepted from the first one rejected.
    floors = (round(lowest * STEPS) // step * step / STEPS for step in (100, 10, 1))
    return next(floor for floor in floors if not rejected or floor > rejected[0])


def _as_written(outcomes: Outcomes) -> Tensor:
    return (outcomes.confidence.double() * STEPS).round() / STEPS


def _cleared(outcomes: Outcomes, confidence: float) -> dict[str, Any]:
    accepted = outcomes.answered & (_as_written(outcomes) >= confidence)
    count = int(accepted.sum())
    return {
        "figures": count,
        "coverage": count / len(outcomes.figures),
        "accuracy": int(outcomes.correct[accepted].sum()) / count if count else None,
    }
