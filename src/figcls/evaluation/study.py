"""A classifier's recipe together with the figures to try it on."""

from dataclasses import dataclass

import torch
from torch import Tensor

from figcls.console import progress
from figcls.features.extraction import Blocks
from figcls.models.classifier import UNLABELLED, Trial, grouped_folds, out_of_fold, run_trials
from figcls.registry import Spec


@dataclass
class Study:
    """Rows of cached features. Nothing in a study knows a test label."""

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

    def errors(self, trials: list[Trial], title: str) -> list[float]:
        """The share of wrong answers in each trial."""
        with progress(title, len(trials)) as advance:
            scores = run_trials(self.spec, self.classes, self.blocks, self.y, self.groups, trials, advance)
        return [1 - accuracy(part, self.y[test]) for part, (_, test) in zip(scores, trials, strict=True)]


def accuracy(scores: Tensor, y: Tensor) -> float:
    """Over the labelled rows."""
    return float((scores.argmax(1) == y)[y != UNLABELLED].to(torch.float64).mean())
