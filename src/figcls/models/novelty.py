"""Tell figures that are unlike all training figures, by the distance to their nearest ones."""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from figcls.features.feature_set import Blocks

MOST_POINTS = 20_000
MOST_PROBES = 2_000
SEARCHED = 64
"""Neighbours looked at to find some outside a training figure's own group."""
QUERIES_AT_ONCE = 512


class Novelty(nn.Module):
    """Blocks -> (n,) bool: whether a figure is too far, on average, from its `neighbours` nearest training figures.

    Distances are between unit vectors of `block`. The limit is what all but `share` of the training figures stay
    within when their own group is left out.
    """

    points: Tensor
    limit: Tensor

    def __init__(
        self, block: str, neighbours: PositiveInt = 3, share: Annotated[float, Field(ge=0, le=1)] = 0.02
    ) -> None:
        super().__init__()
        self.block, self.neighbours, self.share = block, neighbours, share
        self.register_buffer("points", torch.empty(0))
        self.register_buffer("limit", torch.empty(0))

    def fit(self, X: Tensor, groups: Tensor) -> None:
        """X is the training figures' block. Drawn examples, whose groups are negative, take no part in the limit."""
        rows = torch.randperm(len(X), generator=torch.Generator().manual_seed(0))[:MOST_POINTS].to(X.device)
        self.points, groups = F.normalize(X[rows], dim=1).half(), groups[rows]
        distances, found = _nearest(self.points[:MOST_PROBES], self.points, SEARCHED)
        probes = groups[:MOST_PROBES]
        foreign = groups[found] != probes[:, None]
        counted = foreign & (foreign.cumsum(1) <= self.neighbours)
        means = ((distances * counted).sum(1) / counted.sum(1)).where(counted.any(1), distances[:, -1])
        self.limit = means.where(probes >= 0, torch.nan).nanquantile(1 - self.share, interpolation="higher")

    def include(self, X: Tensor) -> None:
        """Make more figures familiar, under the same limit. Each counts as enough neighbours for itself."""
        added = F.normalize(X[: MOST_POINTS // self.neighbours], dim=1).to(self.points)
        self.points = torch.cat([self.points, added.repeat(self.neighbours, 1)])

    def forward(self, blocks: Blocks) -> Tensor:
        return _nearest(F.normalize(blocks[self.block], dim=1), self.points, self.neighbours)[0].mean(1) > self.limit


def _nearest(queries: Tensor, points: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The squared distances and the rows of the `k` nearest points. Both tensors stay on the device that has them."""
    points = points.float()
    lengths, distances, rows = points.square().sum(1), [], []
    for some in queries.float().split(QUERIES_AT_ONCE):
        found = torch.addmm(lengths, some, points.T, alpha=-2).topk(min(k, len(points)), largest=False)
        distances.append((found.values + some.square().sum(1, keepdim=True)).clamp(min=0))
        rows.append(found.indices)
    return torch.cat(distances), torch.cat(rows)
