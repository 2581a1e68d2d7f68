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
            None if self.unfamiliar is None else self.unfamiliar[rows],
            None if self.embedding is None else self.embedding[rows],
        )

    @staticmethod
    def join(parts: Sequence["Predictions"]) -> "Predictions":
        """Consecutive chunks of one model's answers, as one."""
        unfamiliar = [part.unfamiliar for part in parts if part.unfamiliar is not None]
        embeddings = [part.embedding for part in parts if part.embedding is not None]
        return Predictions(
            [figure for part in parts for figure in part.figures],
            parts[0].classes,
            torch.cat([part.probabilities for part in parts]),
            [error for part in parts for error in part.errors],
            torch.cat(unfamiliar) if unfamiliar else None,
            torch.cat(embeddings) if len(embeddings) == len(parts) else None,
        )

    @staticmethod
    def columns(figures: Sequence[Figure], unfamiliar: bool, classes: Sequence[str] = ()) -> list[str]:
        """The columns of a predictions file: the figures' own, then the model's, then the `classes`' probabilities."""
        own = manifest_columns(figures, for_answers=True)
        return [
            *own,
            "predicted",
            "confidence",
            *(["unfamiliar"] if unfamiliar else []),
            "error",
            *(PROBABILITY + name for name in classes),
        ]

    def probability_rows(self) -> Iterator[dict[str, float]]:
        for row, error in zip(self.probabilities.tolist(), self.errors, strict=True):
            yield {} if error else {PROBABILITY + name: round(p, 6) for name, p in zip(self.classes, row, strict=True)}

    def rows(self, folder: Path | None) -> Iterator[dict[str, Any]]:
        """The rows of a predictions file that will lie in `folder`."""
        flags = [None] * len(self.figures) if self.unfamiliar is None else self.unfamiliar.tolist()
        answers = zip(self.figures, self.predicted, self.confidence.tolist(), flags, self.errors, strict=True)
        for figure, predicted, confidence, unfamiliar, error in answers:
            answer = predicted, None if error else round(confidence, 4), None if error else unfamiliar, error, None
            yield manifest_row(figure, folder, for_answers=True) | dict(zip(ANSWERS, answer, strict=True))
