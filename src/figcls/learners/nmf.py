"""Non-negative matrix factorisation by GDCLS (Shahnaz, Berry, Pauca and Plemmons, 2006)."""

import torch
import torch.nn.functional as F
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from figcls.learners.base import Learner
from figcls.learners.pca import affordable


class NMF(Learner):
    """X ≈ codes @ basis, both non-negative: (n, D) -> codes (n, components).

    Codes solve least squares with the penalty λ‖codes‖² and have their negative entries set to zero, which makes them
    sparse. The basis takes Lee and Seung's multiplicative step. New rows are encoded against the fixed basis. A block
    with negative values is first scaled, column by column, to the range 0..1 of its training data.
    """

    transductive = True
    low: Tensor
    span: Tensor
    basis: Tensor

    def __init__(
        self, components: PositiveInt, penalty: PositiveFloat = 0.1, iterations: PositiveInt = 60, seed: int = 0
    ) -> None:
        super().__init__("low", "span", "basis")
        self.components, self.penalty, self.iterations, self.seed = components, penalty, iterations, seed

    def fit(self, X: Tensor, y: Tensor, groups: Tensor | None = None) -> None:
        low, high = X.aminmax(dim=0)
        signed = (low < 0).any()
        self.low, self.span = torch.where(signed, low, 0), torch.where(signed & (high > low), high - low, 1)
        X = self._scale(X)
        # Training rows are a far better start than noise. Their mean is added because a zero would stay zero.
        seeds = torch.randperm(len(X), generator=torch.Generator().manual_seed(self.seed))
        self.basis = F.normalize(
            X[seeds[: min(affordable(self.components, len(X)), X.shape[1])].to(X.device)] + X.mean(0), dim=1
        )
        for _ in range(self.iterations):
            codes = self._encode(X)
            step = (codes.T @ X + 1e-9) / (codes.T @ codes @ self.basis + 1e-9)
            self.basis = F.normalize(self.basis * step, dim=1)
            self.basis *= self.basis > 1e-12  # denormal numbers make a CPU crawl

    def forward(self, X: Tensor) -> Tensor:
        return self._encode(self._scale(X))

    def _scale(self, X: Tensor) -> Tensor:
        return (X - self.low).div_(self.span).clamp_(min=0)

    def _encode(self, X: Tensor) -> Tensor:
        gram = self.basis @ self.basis.T + self.penalty * torch.eye(len(self.basis), device=X.device)
        return torch.linalg.solve(gram, X @ self.basis.T, left=False).clamp_(min=0)
