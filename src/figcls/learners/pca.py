"""Principal component analysis."""

import torch
from pydantic import PositiveInt
from torch import Tensor

from figcls.learners.base import Learner

EXACT_UP_TO = 1500
"""Where rows and columns both outnumber this, the components come from subspace iteration."""
OVERSAMPLING, ITERATIONS = 20, 5
NOISE = 1e-6
"""A component with less than this share of the first one's variance is rounding noise."""


class PCA(Learner):
    """(n, D) -> (n, components), or fewer where the training data is too small or has a lower rank."""

    transductive = True
    mean: Tensor
    axes: Tensor

    def __init__(self, components: PositiveInt) -> None:
        super().__init__("mean", "axes")
        self.components = components

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        X = X.to_dense()
        self.mean = X.mean(0)
        self.axes = principal_axes(X - self.mean, affordable(self.components, len(X)))

    def forward(self, X: Tensor) -> Tensor:
        return (X.to_dense() - self.mean) @ self.axes


def affordable(components: int, rows: int) -> int:
    """At most one for every five rows. Further ones fit the training rows' own noise, which new rows lack."""
    return max(1, min(components, rows // 5))


def principal_components(X: Tensor, count: int) -> Tensor:
    """(n, ≤ count) the rows of X in the coordinates of their own leading axes."""
    centred = X - X.mean(0)
    return centred @ principal_axes(centred, count)


def principal_axes(X: Tensor, count: int) -> Tensor:
    """(D, ≤ count) the leading right singular vectors of X, each with its largest entry positive."""
    if min(X.shape) > EXACT_UP_TO:
        # Halko, Martinsson and Tropp (2011): project the rows onto a basis that holds the leading directions.
        basis = torch.randn(len(X), count + OVERSAMPLING, generator=torch.Generator().manual_seed(0)).to(X)
        for _ in range(ITERATIONS):
            basis = torch.linalg.qr(X @ torch.linalg.qr(X.T @ basis).Q).Q
        X = basis.T @ X
    wide = len(X) < X.shape[1]
    variances, vectors = torch.linalg.eigh((X @ X.T if wide else X.T @ X).double())
    rank = int((variances > NOISE * variances[-1]).sum())
    axes = vectors.flip(1)[:, : max(1, min(count, rank))].to(X)
    if wide:
        axes = torch.nn.functional.normalize(X.T @ axes, dim=0)
    return axes * axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()
