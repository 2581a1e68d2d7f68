"""Tell pictures that are no single panel: a fragment, or still several kinds of panel."""

from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn


class BadCuts(nn.Module):
    """The classifier learns the labels `classes` after the real ones. Its scores -> (n,) whether they are too likely.

    The limit is what all but `share` of the good training figures stay below, out of fold.
    """

    limit: Tensor

    def __init__(self, classes: Sequence[str], share: Annotated[float, Field(ge=0, le=1)] = 0.02) -> None:
        super().__init__()
        self.classes, self.share = list(classes), share
        self.register_buffer("limit", torch.empty(0))

    def fit(self, scores: Tensor) -> None:
        self.limit = self._probability(scores).quantile(1 - self.share, interpolation="higher")

    def forward(self, scores: Tensor) -> Tensor:
        return self._probability(scores) > self.limit

    def _probability(self, scores: Tensor) -> Tensor:
        return scores.softmax(1)[:, -len(self.classes) :].sum(1)
