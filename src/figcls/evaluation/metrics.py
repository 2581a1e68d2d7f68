"""Scores of a model's answers against people's labels."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from figcls.data.figure import Figure
from figcls.evaluation.bootstrap import accuracy_interval
from figcls.models.predictions import Predictions

CALIBRATION_BINS = 15


@dataclass
class Outcomes:
    """The labelled figures of some predictions, with labels and answers as positions in `classes`."""

    figures: list[Figure]
    classes: list[str]
    """The model's classes, then the labels that it does not know."""
    truth: Tensor
    predicted: Tensor
    """`len(classes)` for a figure with an error, which is therefore always wrong."""
    probabilities: Tensor
    """(n, classes), zero for a label that the model does not know."""

    @classmethod
    def of(cls, predictions: Predictions) -> "Outcomes":
        rows = [row for row, figure in enumerate(predictions.figures) if figure.label]
        figures = [predictions.figures[row] for row in rows]
        labels = [str(figure.label) for figure in figures]
        unknown = sorted(set(labels) - set(predictions.classes))
        classes = predictions.classes + unknown
        position = {name: index for index, name in enumerate(classes)}
        probabilities = predictions.probabilities[rows]
        failed = torch.tensor([bool(predictions.errors[row]) for row in rows], dtype=torch.bool)
        return cls(
            figures,
            classes,
            truth=torch.tensor([position[label] for label in labels], dtype=torch.long),
            predicted=probabilities.argmax(1).masked_fill(failed, len(classes)),
            probabilities=torch.nn.functional.pad(probabilities.float().clamp(0, 1), (0, len(unknown))),
        )

    @property
    def answered(self) -> Tensor:
        return self.predicted < len(self.classes)

    @property
    def correct(self) -> Tensor:
        return self.predicted == self.truth

    @property
    def confidence(self) -> Tensor:
        return self.probabilities.amax(1)

    def confusion(self) -> Tensor:
        """(classes, classes + 1) counts of labels by answers. The last column holds the figures with an error."""
        width = len(self.classes) + 1
        return torch.bincount(self.truth * width + self.predicted, minlength=(width - 1) * width).view(-1, width)


def measure(predictions: Predictions) -> dict[str, Any]:
    """Score the labelled figures. Shares run from 0 to 1, and are None where there is nothing to score.

    A figure with an error stays in `n` and is wrong. `unfamiliar` counts unlabelled figures too.
    """
    outcomes = Outcomes.of(predictions)
    counts = {
        "n": len(outcomes.figures),
        "errors": int((~outcomes.answered).sum()),
        "unlabelled": len(predictions.figures) - len(outcomes.figures),
    }
    if predictions.unfamiliar is not None:
        counts["unfamiliar"] = int(predictions.unfamiliar.sum())
    if not outcomes.figures:
        empty = dict.fromkeys(["accuracy", "accuracy_interval", "macro_f1", "calibration_error"])
        return {**empty, **counts, "per_class": {}}

    per_class = _per_class(outcomes)
    groups = [figure.split_group or figure.group for figure in outcomes.figures]
    return {
        "accuracy": int(outcomes.correct.sum()) / counts["n"],
        "accuracy_interval": list(accuracy_interval(outcomes.correct.numpy(), groups)),
        "macro_f1": sum(scores["f1"] for scores in per_class.values()) / len(per_class),
        "calibration_error": _calibration_error(outcomes),
        **counts,
        "per_class": per_class,
    }


def precision_recall(outcomes: Outcomes, name: str) -> tuple[Tensor, Tensor, float]:
    """Recall (falling), precision and average precision of one class against the rest."""
    from torchmetrics.functional.classification import binary_precision_recall_curve

    index = outcomes.classes.index(name)
    labelled = (outcomes.truth == index).long()
    precision, recall, _ = binary_precision_recall_curve(outcomes.probabilities[:, index], labelled)
    return recall, precision, float(-(recall.double().diff() * precision[:-1]).sum())


def _per_class(outcomes: Outcomes) -> dict[str, dict[str, Any]]:
    """The scores of each class that occurs as a label or as an answer. As in scikit-learn, 0/0 is 0."""
    # Class by class, because in torch's deterministic mode the multiclass form takes n × classes² of memory.
    from torchmetrics.functional.classification import binary_stat_scores

    scores = {}
    for index, name in enumerate(outcomes.classes):
        counts = binary_stat_scores(outcomes.predicted == index, outcomes.truth == index, validate_args=False)
        hits, false_alarms, _, misses, support = counts.tolist()
        if support or false_alarms:
            scores[name] = {
                "precision": hits / max(hits + false_alarms, 1),
                "recall": hits / max(support, 1),
                "f1": 2 * hits / (2 * hits + false_alarms + misses),
                "support": support,
            }
    return scores


def _calibration_error(outcomes: Outcomes) -> float | None:
    """The expected calibration error of `confidence`, over the figures that have one."""
    from torchmetrics.functional.classification import binary_calibration_error

    answered = outcomes.answered
    if not answered.any():
        return None
    correct = outcomes.correct[answered].long()
    return float(binary_calibration_error(outcomes.confidence[answered].double(), correct, n_bins=CALIBRATION_BINS))
