"""A classifier's recipe together with the figures to try it on."""

from dataclasses import dataclass

import torch
from torch import Tensor

from figcls.features.feature_set import Blocks
from figcls.models.classifiers.base import UNLABELLED, Split, grouped_folds, out_of_fold, score_splits
from figcls.registry import Spec
from figcls.runtime.console import progress


@dataclass
class CrossValidation:
    """Rows of cached features. Nothing here knows a test label."""

    spec: Spec
    classes: list[str]
    blocks: Blocks
    y: Tensor
    groups: Tensor
    seed: int

    @property
    def labelled(self) -> Tensor:
        """The numbers of the rows that have a label."""
        return (self.y != UNLABELLED).nonzero()[:, 0]

    def cross_validate(self, folds: int | Tensor, title: str = "Cross-validating") -> Tensor:
        """Out-of-fold scores, in so many grouped folds or in the folds given."""
        if isinstance(folds, int):
            folds = grouped_folds(self.y, self.groups, folds, self.seed)
        with progress(title, len(folds[self.labelled].unique())) as advance:
            return out_of_fold(self.spec, self.classes, self.blocks, self.y, self.groups, folds, advance)

    def errors(self, splits: list[Split], title: str) -> list[float]:
        """The share of wrong answers in each split."""
        with progress(title, len(splits)) as advance:
            scores = score_splits(self.spec, self.classes, self.blocks, self.y, self.groups, splits, advance)
        return [1 - accuracy(part, self.y[test]) for part, (_, test) in zip(scores, splits, strict=True)]


def accuracy(scores: Tensor, y: Tensor) -> float:
    """Over the labelled rows."""
    return float((scores.argmax(1) == y)[y != UNLABELLED].to(torch.float64).mean())
