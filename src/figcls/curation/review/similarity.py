"""Vectors in which figures that look alike are near, for browsing figures before there is a model."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.data.figure import Figure
from figcls.engine.engine import Engine
from figcls.features.feature_set import FeatureSet
from figcls.features.networks.pinned import DINO
from figcls.runtime.console import progress
from figcls.runtime.devices import choose_device

EXTRACTOR = {"kind": "tokens", "name": DINO}
"""That of `auto`, so that training finds these figures in the cache."""


def embed(figures: Sequence[Figure]) -> Tensor:
    """(n, D) unit rows. An unreadable figure has a zero row."""
    features = FeatureSet({"summary": {"extractor": EXTRACTOR, "part": "summary"}}).to(choose_device())
    with progress("Comparing figures", len(figures)) as advance:
        blocks = Engine(features).extract(figures, advance).blocks
    return F.normalize(blocks.get("summary", torch.zeros(len(figures), 1)))
