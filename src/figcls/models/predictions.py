"""A model's answers for some figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from figcls.data.columns import ANSWERS, PROBABILITY
from figcls.data.figure import Figure
from figcls.data.sources.manifest import manifest_columns, manifest_row

FLAGS = ("unfamiliar", "doubtful_cut")
OPTIONAL = (*FLAGS, "embedding")


@dataclass
class Predictions:
    """One row for every figure, in order. Tensors are on the CPU."""

    figures: Sequence[Figure]
    classes: list[str]
    probabilities: Tensor
    """(n, classes), calibrated. The row of a figure with an error is zero."""
    errors: list[str | None]
    unfamiliar: Tensor | None = None
    """(n,) bool: unlike the training data. None if the model cannot tell."""
    embedding: Tensor | None = None
    """(n, D) features in which near means alike."""
    doubtful_cut: Tensor | None = None
    """(n,) bool: probably a fragment, or several kinds of panel. None if the model cannot tell."""

    @property
    def predicted(self) -> list[str | None]:
        """The most probable class of each figure, or None where it has an error."""
        best = self.probabilities.argmax(1).tolist()
        return [None if error else self.classes[index] for index, error in zip(best, self.errors, strict=True)]

    @property
    def confidence(self) -> Tensor:
        """(n,) the probability of the predicted class."""
        return self.probabilities.amax(1)

    def select(self, rows: Sequence[int]) -> "Predictions":
        """The predictions for some of the figures."""
        rows = list(rows)
        return Predictions(
            [self.figures[row] for row in rows],
            self.classes,
            self.probabilities[rows],
            [self.errors[row] for row in rows],
            **{name: tensor[rows] for name in OPTIONAL if (tensor := getattr(self, name)) is not None},
        )

    @staticmethod
    def join(parts: Sequence["Predictions"]) -> "Predictions":
        """Consecutive chunks of one model's answers, as one."""
        optional = {name: [getattr(part, name) for part in parts] for name in OPTIONAL}
        return Predictions(
            [figure for part in parts for figure in part.figures],
            parts[0].classes,
            torch.cat([part.probabilities for part in parts]),
            [error for part in parts for error in part.errors],
            **{name: torch.cat(own) for name, own in optional.items() if all(tensor is not None for tensor in own)},
        )

    @staticmethod
    def columns(figures: Sequence[Figure], flags: Sequence[str], classes: Sequence[str] = ()) -> list[str]:
        """The columns of a predictions file: the figures' own, then the model's, then the `classes`' probabilities."""
        own = manifest_columns(figures, for_answers=True)
        return [
            *own,
            "predicted",
            "confidence",
            *flags,
            "error",
            *(PROBABILITY + name for name in classes),
        ]

    def probability_rows(self) -> Iterator[dict[str, float]]:
        for row, error in zip(self.probabilities.tolist(), self.errors, strict=True):
            yield {} if error else {PROBABILITY + name: round(p, 6) for name, p in zip(self.classes, row, strict=True)}

    def answers(self) -> Iterator[dict[str, Any]]:
        """The model's cells of each row. Those that it has nothing for are None."""
        flags = {name: flag.tolist() for name in FLAGS if (flag := getattr(self, name)) is not None}
        answers = zip(self.predicted, self.confidence.tolist(), self.errors, strict=True)
        for row, (predicted, confidence, error) in enumerate(answers):
            answer = {"predicted": predicted, "confidence": round(confidence, 4)} | {
                n: f[row] for n, f in flags.items()
            }
            yield dict.fromkeys(ANSWERS) | ({"error": error} if error else answer)

    def rows(self, folder: Path | None) -> Iterator[dict[str, Any]]:
        """The rows of a predictions file that will lie in `folder`."""
        for figure, answer in zip(self.figures, self.answers(), strict=True):
            yield manifest_row(figure, folder, for_answers=True) | answer
