"""Kernel ridge regression at any size, by Nyström's method: no matrix is larger than figures × landmarks."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from figcls.learners.base import Learner
from figcls.learners.ridge import PIECE, PseudoInverse
from figcls.learners.svm import rbf
from figcls.runtime.sparse import take_rows

MOST_ENTRIES = 250_000_000
"""Of the figures × landmarks matrix, which then takes 3 GB with its decomposition."""
JITTER = 1e-4


class KernelRidge(Learner):
    """(n, D) -> scores (n, classes). The kernel is exp(−`sharpness`·‖x − x′‖²/D), or linear for a sparse X.

    It is exact for up to `landmarks` distinct rows. The ridge, and `held_out`, are those of the pseudo-inverse.
    """

    supervised = True
    points: Tensor
    weights: Tensor
    bias: Tensor

    def __init__(self, sharpness: PositiveFloat = 0.35, landmarks: PositiveInt = 3000) -> None:
        super().__init__("points", "weights", "bias")
        self.gamma, self.landmarks = sharpness, landmarks

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        points = take_rows(X, _distinct_rows(X, y, min(self.landmarks, MOST_ENTRIES // len(X))))
        dense = points.to_dense()
        inner = self._kernel(points, dense).double() + JITTER * torch.eye(len(points), device=X.device)
        root = torch.linalg.cholesky(inner).float()
        mapped = self._kernel(X, dense)
        for piece in mapped.split(PIECE):  # to coordinates whose inner products are the kernel
            piece.copy_(torch.linalg.solve_triangular(root.T, piece, upper=True, left=False))
        head = PseudoInverse()
        head.fit(mapped, y, groups)
        dual = torch.linalg.solve_triangular(root.double().T, head.weights[:-1], upper=True).float()
        self.held_out, self.bias = head.held_out, head.weights[-1].float()
        self.points, self.weights = (dense[:0].clone(), dense.T @ dual) if X.is_sparse else (dense, dual)

    def _kernel(self, X: Tensor, points: Tensor) -> Tensor:
        return X @ points.T.contiguous() if X.is_sparse else rbf(X, points, self.gamma / X.shape[1])

    def forward(self, X: Tensor) -> Tensor:
        return (X if X.is_sparse else self._kernel(X, self.points)) @ self.weights + self.bias


def _distinct_rows(X: Tensor, y: Tensor, count: int) -> Tensor:
    """Up to `count` rows at random, no two alike. Small classes get more than their share."""
    generator = torch.Generator().manual_seed(0)
    sketch = (X @ torch.randn(X.shape[1], 2, generator=generator).to(X.device)).round(decimals=4)
    kinds, kind_of_row = sketch.unique(dim=0, return_inverse=True)
    rows = torch.arange(len(X), device=X.device)
    rows = rows.new_zeros(len(kinds)).scatter_reduce(0, kind_of_row, rows, "amax")
    lots = torch.rand(len(X), generator=generator).to(X.device) * y.bincount()[y].sqrt()
    return rows[lots[rows].argsort()[:count]].sort().values
