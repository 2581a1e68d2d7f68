"""CENTRIST, the census transform histogram (Wu and Rehg, 2011)."""

import torch
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import binary_pattern, histogram

NEIGHBOURS = ((-1, -1), (0, -1), (1, -1), (-1, 1), (0, 1), (1, 1), (-1, 0), (1, 0))


class Centrist(Descriptor):
    """How often each set of neighbours is no brighter than its centre: (B, 256), counts of interior pixels."""

    length = 256

    def describe(self, images: Tensor) -> Tensor:
        return histogram(binary_pattern(grey(images), NEIGHBOURS, torch.le), 256)
