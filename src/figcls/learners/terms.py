"""Selection and weighting of terms. Words (sparse counts) and visual words (dense counts) use the same code."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from figcls.learners.base import Learner


def information_gain(counts: Tensor, y: Tensor) -> Tensor:
    """(terms,) the mutual information, in nats, between each term's presence and the class."""
    sizes = y.bincount().double()
    present = _presence(counts, y, len(sizes)).double()
    remaining = _total_entropy(present) + _total_entropy(sizes - present)
    return (_total_entropy(sizes) - remaining) / len(y)


def _presence(counts: Tensor, y: Tensor, classes: int) -> Tensor:
    """(terms, classes) how many rows of each class have each term."""
    if not counts.is_sparse:
        return (F.one_hot(y, classes).to(counts).T @ counts.sign()).T
    counts = counts.coalesce()
    rows, terms = counts.indices()
    cells = (terms * classes + y[rows])[counts.values() > 0]  # with weights, a GPU's `bincount` is not deterministic
    return cells.bincount(minlength=counts.shape[1] * classes).view(-1, classes)


def _total_entropy(counts: Tensor) -> Tensor:
    """The entropy of class counts (..., classes), times their sum."""
    total = counts.sum(-1)
    return torch.xlogy(total, total) - torch.xlogy(counts, counts).sum(-1)


class InformationGain(Learner):
    """Keeps the terms that say most about the class, best first: counts (n, terms) -> dense (n, kept).

    Those are the `top` best whose gain reaches `threshold`, but never fewer than `at_least`.
    """

    supervised = True
    kept: Tensor
    gain: Tensor

    def __init__(
        self, top: PositiveInt | None = None, threshold: NonNegativeFloat = 0.0, at_least: PositiveInt = 1
    ) -> None:
        super().__init__("kept", "gain")
        self.top, self.threshold, self.at_least = top, threshold, at_least

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        gain, order = information_gain(X, y).clamp(min=0).float().sort(descending=True, stable=True)
        count = max(int((gain[: self.top] >= self.threshold).sum()), self.at_least)
        self.kept, self.gain = order[:count], gain[:count]

    def forward(self, X: Tensor) -> Tensor:
        if not X.is_sparse:
            return X.index_select(1, self.kept)
        X = X.coalesce()
        (rows, terms), kept = X.indices(), len(self.kept)
        columns = terms.new_full(X.shape[1:], kept).scatter_(0, self.kept, torch.arange(kept, device=X.device))
        # One column more, on which all the other terms land.
        return X.values().new_zeros(len(X), kept + 1).index_put_((rows, columns[terms]), X.values())[:, :kept]


class BM25(Learner):
    """Okapi BM25 weights of counts (n, terms), Equation 2 of the paper.

    The inverse document frequency is log(N/nᵢ + 1), which keeps the weights non-negative, as NMF needs.
    """

    idf: Tensor
    mean_length: Tensor

    def __init__(self, k1: NonNegativeFloat = 1.25, b: NonNegativeFloat = 0.75) -> None:
        super().__init__("idf", "mean_length")
        self.k1, self.b = k1, b

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        documents = X.sign().sum(0).to_dense()
        self.idf = torch.where(documents > 0, torch.log1p(len(X) / documents), 0)
        self.mean_length = X.sum().clamp(min=1) / len(X)

    def forward(self, X: Tensor) -> Tensor:
        counts = X.to_dense()
        damping = self.k1 * (1 - self.b + self.b * counts.sum(1, keepdim=True) / self.mean_length)
        return (counts / (counts + damping.clamp(min=1e-12))).mul_(self.idf * (self.k1 + 1))


class TfIdf(Learner):
    """Sparse counts -> sparse unit rows of (1 + log count) · idf^`power`. Terms of a single group are dropped."""

    idf: Tensor

    def __init__(self, power: float = 0.5) -> None:
        super().__init__("idf")
        self.power = power

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        rows, terms = X.coalesce().indices()
        owners = rows if groups is None else groups[rows]
        # Panels share their caption, so a term's frequency is counted in groups.
        documents = ((owners * X.shape[1] + terms).unique() % X.shape[1]).bincount(minlength=X.shape[1])
        idf = 1 + torch.log((1 + len(owners.unique())) / (1 + documents))
        self.idf = idf**self.power * (documents > 1)

    def forward(self, X: Tensor) -> Tensor:
        X = X.coalesce()
        rows, terms = X.indices()
        values = (1 + X.values().log()) * self.idf[terms]
        lengths = values.new_zeros(len(X)).index_add_(0, rows, values.square()).sqrt().clamp(min=1e-12)
        return torch.sparse_coo_tensor(
            X.indices(), values / lengths[rows], X.shape, is_coalesced=True, check_invariants=False
        )
