"""Learn a person's corrections of another model, and leave the rest of its answers alone."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.feature_set import Blocks
from figcls.models.classifiers.base import Classifier

PROBABILITIES, EMBEDDING = "base.probabilities", "base.embedding"
NEAR, WIDE = 0.15, 0.7
"""The kernel's widths, in squared distance between unit vectors: for the base's classes, and for new ones."""
RIDGE, FLOOR = 0.1, 1e-6
MOST_POINTS = 5000


class Correction(Classifier):
    """Log probabilities: those of a base model, plus a kernel ridge regression on how far they were from the labels.

    `classes` begin with the base's. Two figures count as near if they look alike and the base gives them one answer,
    with like probabilities. So an answer stands unless the base gave it to a labelled figure too. People label the
    mistakes and pass over the right answers, so a correction reaches only close look-alikes. A new class reaches as far
    as a class is wide.
    """

    points: Tensor
    roots: Tensor
    weights: Tensor

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__(classes)
        for name in ("points", "roots", "weights"):
            self.register_buffer(name, torch.empty(0))

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        known = blocks[PROBABILITIES].shape[1]
        targets = F.one_hot(y, len(self.classes)).float()
        targets[:, :known] -= blocks[PROBABILITIES] * (y < known)[:, None]
        lots = torch.rand(len(y), generator=torch.Generator().manual_seed(0)).to(y.device)
        rows = (lots + targets.amax(1).round()).argsort(descending=True)[:MOST_POINTS]  # the mistakes first
        self.points, self.roots = F.normalize(blocks[EMBEDDING][rows]), blocks[PROBABILITIES][rows].sqrt()
        ridge = RIDGE * torch.eye(len(rows), device=y.device)
        kernels, parts = self._kernels(self.points, self.roots), targets[rows].tensor_split([known], dim=1)
        self.weights = torch.cat(
            [torch.linalg.solve(k + ridge, part) for k, part in zip(kernels, parts, strict=True)], 1
        )

    def forward(self, blocks: Blocks) -> Tensor:
        base = blocks[PROBABILITIES]
        near, wide = self._kernels(F.normalize(blocks[EMBEDDING]), base.sqrt())
        shifts, new = self.weights.tensor_split([base.shape[1]], dim=1)
        known, new = F.normalize((base + near @ shifts).clamp(min=FLOOR), p=1), (wide @ new).clamp(min=FLOOR)
        return torch.cat([known * (1 - new.sum(1, keepdim=True)).clamp(min=FLOOR), new], dim=1).log()

    def _kernels(self, points: Tensor, roots: Tensor) -> list[Tensor]:
        distances, agreement = 2 - 2 * points @ self.points.T, roots @ self.roots.T
        agreement *= roots.argmax(1)[:, None] == self.roots.argmax(1)
        return [(-distances / width).exp() * agreement for width in (NEAR, WIDE)]
