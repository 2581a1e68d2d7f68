"""From scores to probabilities. Both learners are fitted on scores of figures that the classifier had not seen.

A score of −∞ marks a class that the classifier did not know.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.learners.base import Learner
from figcls.runtime.cores import thread_pools

LOG_SCALE_RANGE = -1.5, 6.0
"""The range of the log spread of calibrated logits. The floor keeps answers ranked even when all are doubtful."""


def has_peers(y: Tensor, groups: Tensor) -> Tensor:
    """(n,) whether a row's class also occurs in another group. If not, its out-of-fold score says nothing."""
    classes_of_pairs = torch.stack([y, groups]).unique(dim=1)[0]
    return torch.isin(y, (classes_of_pairs[classes_of_pairs >= 0].bincount() > 1).nonzero()[:, 0])


def minimise(loss: Callable[[Tensor], Tensor], start: Tensor) -> Tensor:
    """The parameters at which a smooth loss is least."""
    from scipy.optimize import minimize

    def value_and_gradient(values: object) -> tuple[float, object]:
        with torch.enable_grad():
            parameters = start.new_tensor(values).view_as(start).requires_grad_()
            value = loss(parameters)
            return value.item(), torch.autograd.grad(value, parameters)[0].flatten().double().cpu().numpy()

    with thread_pools().limit(
        limits=1, user_api="blas"
    ):  # SciPy's idle threads spin, and would take the cores from torch's
        best = minimize(value_and_gradient, start.flatten().double().cpu().numpy(), jac=True, method="L-BFGS-B")
    return start.new_tensor(best.x).view_as(start)


def smoothed_log_loss(scores: Tensor, y: Tensor) -> Tensor:
    """Cross-entropy with Platt's prior: n flawless answers justify a confidence of (n + 1)/(n + 2), never 1."""
    return F.cross_entropy(scores, y, label_smoothing=min(1, scores.shape[1] / (scores.shape[1] - 1) / (len(y) + 2)))


class Temperature(Learner):
    """softmax(scale · scores), with the scale of greatest likelihood. The order of the classes is kept."""

    supervised = True
    scale: Tensor

    def __init__(self) -> None:
        super().__init__("scale")

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        if not len(X):
            self.scale = X.new_ones(())
            return
        scores = X.double().where(X.isfinite(), X.nan_to_num(neginf=torch.inf).amin(1, keepdim=True))
        spread = scores.std().nan_to_num().clamp(min=1e-3)
        rows = slice(None) if groups is None else has_peers(y, groups)
        scores, y = scores[rows], y[rows]

        def scale(log: Tensor) -> Tensor:
            return log.clamp(*LOG_SCALE_RANGE).exp() / spread

        best = minimise(lambda log: smoothed_log_loss(scores * scale(log), y), 0 * spread) if len(y) else 0 * spread
        self.scale = scale(best).float()

    def forward(self, X: Tensor) -> Tensor:
        return (X * self.scale).softmax(1)


def fit_sigmoids(X: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """(2, columns) the log slope and the offset of each column's sigmoid, from the rows that are marked in it."""
    known = positive | negative
    scores = X.double().where(known, 0)
    positives, negatives = positive.sum(0), negative.sum(0)
    targets = torch.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2)).double()

    def loss(line: Tensor) -> Tensor:
        logits = scores * line[0].exp() + line[1]  # a positive slope: a higher score is never less likely
        return F.binary_cross_entropy_with_logits(logits, targets, known.double(), reduction="sum")

    return minimise(loss, scores.new_zeros(2, X.shape[1])).clamp(-30, 30).float()


def sigmoids(X: Tensor, line: Tensor) -> Tensor:
    return (X * line[0].exp() + line[1]).sigmoid()


class Platt(Learner):
    """One sigmoid a class, 1/(1 + exp(−a·score − b)), fitted against Platt's (1999) smoothed targets.

    Each class's odds are then divided by its prior odds to the power `balance`. At 1, all classes count as equally
    common.
    """

    supervised = True
    line: Tensor

    def __init__(self, balance: float = 0.0) -> None:
        super().__init__("line")
        self.balance = balance

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        known, member = X.isfinite(), F.one_hot(y, X.shape[1]).bool()
        self.line = fit_sigmoids(X, member & known, ~member & known)
        self.line[1] -= self.balance * (((member & known).sum(0) + 1) / ((~member & known).sum(0) + 1)).log()

    def forward(self, X: Tensor) -> Tensor:
        return sigmoids(X, self.line)
