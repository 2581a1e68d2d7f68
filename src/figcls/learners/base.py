"""The learner contract."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from figcls.registry import Spec, learners
from figcls.runtime.sparse import take_rows


class Learner(nn.Module):
    """Fitted on one matrix X (n, D). `forward(X)` then gives a new matrix, or one score a class if it is a head.

    `y` numbers the classes from 0, and all of them occur. Rows with equal `groups` belong together.
    """

    contract = "learner"
    supervised = False
    """Whether `fit` looks at the labels."""
    transductive = False
    """Whether `fit` also takes the rows that have no label, when a run passes some."""
    held_out: Tensor | None = None
    """Of a head that gets them as a by-product of `fit`: each row's scores with its group left out."""

    def __init__(self, *fitted: str) -> None:
        """`fitted` names the buffers that `fit` fills."""
        super().__init__()
        for name in fitted:
            self.register_buffer(name, torch.empty(0))

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        """Learners without state have nothing to do."""


class Chain(nn.Sequential):
    """Learners in a row, each fitted on the output of the one before."""

    def __init__(self, specs: Sequence[Spec]) -> None:
        super().__init__(*(learners.build(spec) for spec in specs))

    def fit(self, X: Tensor, y: Tensor, groups: Tensor) -> Tensor:
        """Fit, and return the output for X. Rows with y = -1 are unlabelled."""
        for step in self:
            fit_labelled(step, X, y, groups)
            X = step(X)
        return X


def fit_labelled(learner: nn.Module, X: Tensor, y: Tensor, groups: Tensor) -> None:
    """Fit on the rows that the learner may see."""
    assert isinstance(learner, Learner), f"{type(learner).__name__} is not a learner"
    rows = (y >= 0).nonzero()[:, 0]
    if learner.transductive or len(rows) == len(y):
        learner.fit(X, y, groups)
    else:
        learner.fit(take_rows(X, rows), y[rows], groups[rows])
