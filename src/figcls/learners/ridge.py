"""The closed-form linear head of run 8, with a ridge chosen by leave-one-out."""

from collections.abc import Iterator
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from figcls.learners.base import Learner
from figcls.learners.calibration import smoothed_log_loss

RIDGES = torch.logspace(-2.5, 0.5, 13, dtype=torch.float64).tolist()
"""The candidates, as multiples of the rows' mean squared distance from their centre.

Larger ones would win only where leaving a group out loses a whole class, and would answer one class for everything.
"""
SCALES = torch.logspace(0, 1.6, 25).tolist()
PIECE = 4096  # rows at a time, to bound memory


class PseudoInverse(Learner):
    """W = (XᵀX + λI)⁻¹XᵀY, for X with a column of ones and one-hot Y: (n, D) -> scores (n, classes).

    `ridge` is λ. Zero gives the paper's Equation 3, by the Moore-Penrose inverse. "auto" takes the λ with the least
    log loss when each group is left out in turn; `held_out` then has the scores of the left-out rows.
    """

    supervised = True
    weights: Tensor

    def __init__(self, ridge: NonNegativeFloat | Literal["auto"] = "auto") -> None:
        super().__init__("weights")
        self.ridge = ridge

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        Y = F.one_hot(y).double()
        if self.ridge == 0:
            # Features are float32, so singular values below its rounding are noise, not directions.
            self.weights = torch.linalg.pinv(_with_bias(X), rtol=torch.finfo(X.dtype).eps) @ Y
            return
        U, squares, V = _decompose(X)
        projected = U.T @ Y
        ridge = self.ridge
        if isinstance(ridge, str):
            ridges = X.var(0, correction=0).sum().clamp(min=1e-12).double() * Y.new_tensor(RIDGES)
            groups = torch.arange(len(X), device=X.device) if groups is None else groups
            residuals = left_out_residuals(U, squares / (squares + ridges[:, None]), Y, groups)
            best = int(torch.stack([left_out_loss(Y - residual, y) for residual in residuals]).argmin())
            ridge, self.held_out = float(ridges[best]), (Y - residuals[best]).float()
        self.weights = V @ (projected * (squares.sqrt() / (squares + ridge))[:, None])

    def forward(self, X: Tensor) -> Tensor:
        return (_with_bias(X) @ self.weights).float()


def left_out_loss(scores: Tensor, y: Tensor) -> Tensor:
    """The log loss at the best temperature. Squared error would ask for more ridge than is good for the answers."""
    step = 1 + len(y) // (4 * PIECE)
    return torch.stack([smoothed_log_loss(scale * scores[::step], y[::step]) for scale in SCALES]).min()


def _with_bias(X: Tensor) -> Tensor:
    return F.pad(X.double(), (0, 1), value=1)


def _decompose(X: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The thin SVD of X with its bias column, as U, squared singular values and V, from the smaller Gram matrix."""
    wide = len(X) <= X.shape[1]
    if wide:
        gram = _with_bias(X) @ _with_bias(X).T
    else:
        gram = torch.stack([piece.T @ piece for piece in map(_with_bias, X.split(4 * PIECE))]).sum(0)
    squares, vectors = torch.linalg.eigh(gram)
    keep = squares > 1e-13 * squares[-1]
    squares, vectors = squares[keep], vectors[:, keep]
    if wide:
        return vectors, squares, _with_bias(X).T @ (vectors / squares.sqrt())
    U = gram.new_empty(len(X), len(squares))
    for piece, out in zip(X.split(PIECE), U.split(PIECE), strict=True):
        torch.matmul(_with_bias(piece), vectors / squares.sqrt(), out=out)
    return U, squares, vectors


def left_out_residuals(U: Tensor, shrinkage: Tensor, Y: Tensor, groups: Tensor) -> Tensor:
    """(ridges, n, classes) the residual of each row under the fit that leaves its whole group out.

    With the hat matrix H = U diag(shrinkage) Uᵀ, that is (I − H_gg)⁻¹ (Y − HY)_g for the rows g of a group.
    """
    projected = U.T @ Y
    residuals = Y - (U @ torch.cat([shrink[:, None] * projected for shrink in shrinkage], 1)).view(
        len(Y), len(shrinkage), -1
    ).transpose(0, 1)
    for rows in _equal_sized(groups):
        members = U[rows]  # (groups, size, rank)
        if rows.shape[1] == 1:
            residuals[:, rows] /= 1 - (shrinkage @ members[:, 0].square().T)[..., None, None]
            continue
        for residual, shrink in zip(residuals, shrinkage, strict=True):
            A = members * shrink.sqrt()
            if A.shape[1] <= A.shape[2]:
                residual[rows] = _solve_complement(A @ A.mT, residual[rows])
            else:  # a huge group: by Woodbury's identity, the system need not be larger than the rank
                residual[rows] += A @ _solve_complement(A.mT @ A, A.mT @ residual[rows])
    return residuals


def _solve_complement(H: Tensor, right: Tensor) -> Tensor:
    """(I − H)⁻¹ right."""
    return torch.cholesky_solve(right, torch.linalg.cholesky(torch.eye(H.shape[-1], device=H.device) - H))


def _equal_sized(groups: Tensor) -> Iterator[Tensor]:
    """The row numbers of all groups, in batches (groups, size) of one size."""
    order = groups.argsort(stable=True)
    _, sizes = groups[order].unique_consecutive(return_counts=True)
    size_of_row = sizes.repeat_interleave(sizes)
    for size in sizes.unique().tolist():
        yield from order[size_of_row == size].view(-1, size).split(max(1, PIECE // size))
