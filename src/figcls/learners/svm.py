"""Support vector machines. Kernels and predictions are computed on the device, and LibSVM solves."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.errors import FigclsError
from figcls.features.cores import side_by_side
from figcls.learners.base import Learner
from figcls.registry import register, require_positive

MOST_FIGURES = 25_000
"""The kernel matrix of this many figures takes 5 GB."""
PIECE = 2048  # rows at a time, to bound memory


def refuse_past_limit(figures: int) -> None:
    if figures > MOST_FIGURES:
        raise FigclsError(
            f"The SVM experiments take up to {MOST_FIGURES:,} training figures, and there are {figures:,}. "
            "Use experiment=auto, which has no such limit."
        )


def rbf(A: Tensor, B: Tensor, gamma: float | Tensor) -> Tensor:
    """(a, b) exp(−γ‖A_i − B_j‖²)."""
    distances = torch.addmm(B.square().sum(1), A, B.T, alpha=-2).add_(A.norm(dim=1, keepdim=True).square())
    return distances.clamp_(min=0).mul_(-gamma).exp_()


def _solve(kernel: Tensor, y: Tensor, cost: float) -> Any:
    from sklearn.svm import SVC

    refuse_past_limit(len(y))
    return SVC(C=cost, kernel="precomputed").fit(kernel.cpu().numpy(), y.cpu().numpy())


@register("svm")
class SVM(Learner):
    """LibSVM's one-against-one RBF machine: (n, D) -> scores (n, classes). γ defaults to 1/D, as in e1071.

    A class's score is its least decision value against any other class, so it is positive just when the class wins
    all its duels. Where none does, LibSVM's choice (most wins, then the first class) is lifted to the top.
    """

    supervised = True
    support: Tensor
    coefficients: Tensor
    intercepts: Tensor
    counts: Tensor

    def __init__(self, cost: float = 2.0, gamma: float | None = None) -> None:
        super().__init__("support", "coefficients", "intercepts", "counts")
        require_positive(cost=cost, gamma=gamma or 1)
        self.cost, self.gamma = cost, gamma

    def _kernel(self, A: Tensor, B: Tensor) -> Tensor:
        return rbf(A.double(), B.double(), self.gamma or 1 / A.shape[1])

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        machine = _solve(self._kernel(X, X), y, self.cost)
        sign = -1 if len(machine.classes_) == 2 else 1  # scikit-learn turns LibSVM's signs round for two classes
        self.support = X[torch.tensor(machine.support_, device=X.device)]
        self.counts = torch.tensor(machine.n_support_, device=X.device)
        self.coefficients = sign * torch.tensor(machine.dual_coef_, device=X.device)
        self.intercepts = sign * torch.tensor(machine.intercept_, device=X.device)

    def duels(self, X: Tensor) -> Tensor:
        """(n, classes, classes): entry i, j is the decision value of class i against j. It is antisymmetric."""
        counts = self.counts.tolist()
        pieces = zip(self._kernel(X, self.support).split(counts, 1), self.coefficients.split(counts, 1), strict=True)
        sums = torch.stack([kernel @ weights.T for kernel, weights in pieces], 1)  # (n, class, its opponents)
        i, j = torch.triu_indices(len(counts), len(counts), 1, device=X.device)
        duels = sums.new_zeros(len(X), len(counts), len(counts))
        duels[:, i, j] = sums[:, i, j - 1] + sums[:, j, i] + self.intercepts
        return duels - duels.mT

    def forward(self, X: Tensor) -> Tensor:
        return torch.cat([self._scores(self.duels(piece)) for piece in X.split(PIECE)])

    @staticmethod
    def _scores(duels: Tensor) -> Tensor:
        wins = (duels > 0).triu(1).sum(2) + (duels >= 0).tril(-1).sum(2)  # a draw goes to the later class
        scores = (duels + torch.diag(duels.new_full(duels.shape[1:2], torch.inf))).amin(2).float()
        return scores.scatter(1, wins.argmax(1, keepdim=True), scores.amax(1, keepdim=True) + 1e-3)


@register("linear_svm")
class LinearSVM(Learner):
    """One linear machine a class against all others: (n, D) -> decision values (n, classes).

    The kernel is x·x′/D, so that one `cost` suits standardised blocks of any width. With `precomputed`, a row of X is
    LibSVM's: the figure's number, then its kernel values against all figures (see `gram_rows`).
    """

    supervised = True
    weights: Tensor
    intercepts: Tensor

    def __init__(self, cost: float = 1.0, precomputed: bool = False) -> None:
        super().__init__("weights", "intercepts")
        require_positive(cost=cost)
        self.cost, self.precomputed = cost, precomputed

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        X = X.double()
        # Every decision value is linear in a row of X. `basis` (n, D) holds each training figure's part in it.
        basis = F.one_hot(X[:, 0].long() + 1, X.shape[1]).to(X) if self.precomputed else X / X.shape[1]
        kernel = X[:, X[:, 0].long() + 1] if self.precomputed else X @ basis.T
        solve = partial(_solve, kernel.cpu(), cost=self.cost)
        machines = list(side_by_side(solve, F.one_hot(y).cpu().unbind(1)))
        self.weights = torch.stack([X.new_tensor(m.dual_coef_[0]) @ basis[m.support_.tolist()] for m in machines], 1)
        self.intercepts = X.new_tensor([machine.intercept_[0] for machine in machines])

    def forward(self, X: Tensor) -> Tensor:
        return (X.double() @ self.weights + self.intercepts).float()


def gram_rows(X: Tensor) -> Tensor:
    """(n, 1 + n) the rows that a `precomputed` LinearSVM takes in place of X, in any subset."""
    X = X.double()
    return torch.cat([torch.arange(len(X), device=X.device)[:, None], X @ X.T / X.shape[1]], dim=1)
