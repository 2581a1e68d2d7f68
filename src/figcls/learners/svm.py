"""Support vector machines. Kernels and predictions are computed on the device, and LibSVM solves."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from pydantic import PositiveFloat
from torch import Tensor

from figcls.errors import FigclsError
from figcls.learners.base import Learner
from figcls.learners.calibration import fit_sigmoids, sigmoids
from figcls.runtime.cores import side_by_side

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


class SVM(Learner):
    """LibSVM's one-against-one RBF machine: (n, D) -> scores (n, classes). γ defaults to 1/D, as in e1071.

    A class's score is its least decision value against any other class, so it is positive just when the class wins
    against each. Where none does, LibSVM's choice (most wins, then the first class) is lifted to the top. With
    `probability` the scores are the logs of LibSVM's class probabilities, which take five more fits.
    """

    supervised = True
    support: Tensor
    coefficients: Tensor
    intercepts: Tensor
    counts: Tensor
    lines: Tensor

    def __init__(
        self, cost: PositiveFloat = 2.0, gamma: PositiveFloat | None = None, probability: bool = False
    ) -> None:
        super().__init__("support", "coefficients", "intercepts", "counts", *["lines"] * probability)
        self.cost, self.gamma, self.probability = cost, gamma, probability

    def _kernel(self, A: Tensor, B: Tensor) -> Tensor:
        return rbf(A.double(), B.double(), self.gamma or 1 / A.shape[1])

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        machine = _solve(self._kernel(X, X), y, self.cost)
        sign = -1 if len(machine.classes_) == 2 else 1  # scikit-learn turns LibSVM's signs round for two classes
        self.support = X[torch.tensor(machine.support_, device=X.device)]
        self.counts = torch.tensor(machine.n_support_, device=X.device)
        self.coefficients = sign * torch.tensor(machine.dual_coef_, device=X.device)
        self.intercepts = sign * torch.tensor(machine.intercept_, device=X.device)
        if self.probability:
            self.lines = self._fit_pairs(X, y)

    def _fit_pairs(self, X: Tensor, y: Tensor) -> Tensor:
        """A sigmoid for each pair of classes, fitted on the pair's decision values in five random folds."""
        classes = len(self.counts)
        folds = torch.randperm(len(y), generator=torch.Generator().manual_seed(0)).to(y.device) % 5
        i, j = torch.triu_indices(classes, classes, 1, device=X.device)
        values = X.new_zeros(len(y), len(i))
        for fold in folds.unique():
            seen, labels = y[folds != fold].unique(return_inverse=True)
            present = torch.zeros(classes, device=X.device).index_fill(0, seen, 1)
            decisions = (present[:, None] - present).repeat(int((folds == fold).sum()), 1, 1)  # the lone class wins
            if len(seen) > 1:
                machine = SVM(self.cost, self.gamma)
                machine.fit(X[folds != fold], labels)
                decisions[:, seen[:, None], seen] = machine.decisions(X[folds == fold]).float()
            values[folds == fold] = decisions[:, i, j]
        return fit_sigmoids(values, y[:, None] == i, y[:, None] == j)

    def decisions(self, X: Tensor) -> Tensor:
        """(n, classes, classes): entry i, j is the decision value of class i against j. It is antisymmetric."""
        counts = self.counts.tolist()
        pieces = zip(self._kernel(X, self.support).split(counts, 1), self.coefficients.split(counts, 1), strict=True)
        sums = torch.stack([kernel @ weights.T for kernel, weights in pieces], 1)  # (n, class, its opponents)
        i, j = torch.triu_indices(len(counts), len(counts), 1, device=X.device)
        decisions = sums.new_zeros(len(X), len(counts), len(counts))
        decisions[:, i, j] = sums[:, i, j - 1] + sums[:, j, i] + self.intercepts
        return decisions - decisions.mT

    def forward(self, X: Tensor) -> Tensor:
        score = self._log_probabilities if self.probability else self._scores
        return torch.cat([score(self.decisions(piece)) for piece in X.split(PIECE)])

    def _log_probabilities(self, decisions: Tensor) -> Tensor:
        """Couple the pairs' probabilities by the second method of Wu, Lin and Weng (2004)."""
        classes = decisions.shape[1]
        i, j = torch.triu_indices(classes, classes, 1, device=decisions.device)
        pairs = torch.zeros_like(decisions)  # entry i, j: the probability of i, given that it is i or j
        pairs[:, i, j] = sigmoids(decisions[:, i, j], self.lines).clamp(1e-7, 1 - 1e-7)
        pairs[:, j, i] = 1 - pairs[:, i, j]
        # The p that sums to 1 and makes pᵀQp least is proportional to (Q + 11ᵀ)⁻¹1.
        Q = torch.diag_embed(pairs.square().sum(1)) - pairs * pairs.mT
        weights = torch.linalg.solve(Q + 1, torch.ones_like(Q[..., :1]))[..., 0].clamp(min=1e-12)
        return (weights / weights.sum(1, keepdim=True)).log().float()

    @staticmethod
    def _scores(decisions: Tensor) -> Tensor:
        wins = (decisions > 0).triu(1).sum(2) + (decisions >= 0).tril(-1).sum(2)  # a draw goes to the later class
        scores = (decisions + torch.diag(decisions.new_full(decisions.shape[1:2], torch.inf))).amin(2).float()
        return scores.scatter(1, wins.argmax(1, keepdim=True), scores.amax(1, keepdim=True) + 1e-3)


class LinearSVM(Learner):
    """One linear machine a class against all others: (n, D) -> decision values (n, classes).

    The kernel is x·x′/D, so that one `cost` suits standardised blocks of any width. With `precomputed`, a row of X is
    LibSVM's: the figure's number, then its kernel values against all figures (see `gram_rows`).
    """

    supervised = True
    weights: Tensor
    intercepts: Tensor

    def __init__(self, cost: PositiveFloat = 1.0, precomputed: bool = False) -> None:
        super().__init__("weights", "intercepts")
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
