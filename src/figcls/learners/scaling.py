"""Scaling of rows and columns."""

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.learners.base import Learner

CONSTANT = 1e-6
"""A column that varies by less than this share of its size is constant: what is left is rounding."""


class Standardise(Learner):
    """Each column to mean 0 and variance 1 (divisor n − 1, as in R). Constant columns are only centred."""

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__("mean", "std")

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        std, self.mean = torch.std_mean(X, dim=0, correction=int(len(X) > 1))
        self.std = torch.where(std > CONSTANT * self.mean.abs(), std, 1)

    def forward(self, X: Tensor) -> Tensor:
        return (X - self.mean).div_(self.std)


class Shares(Learner):
    """Counts divided by their row's sum, so that they no longer grow with the image's area."""

    def __init__(self, root: bool = False) -> None:
        """With `root`, their square roots (the Hellinger map), which keeps one huge bin from drowning the rest."""
        super().__init__()
        self.root = root

    def forward(self, X: Tensor) -> Tensor:
        shares = F.normalize(X, p=1, dim=1)
        return shares.sqrt() if self.root else shares
