"""A model's answers for some figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from figcls.data.figure import Figure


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
