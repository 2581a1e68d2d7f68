"""RILBP, rotation-invariant local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

import torch
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import RING, binary_pattern, histogram, scale_to_peak


class RotationInvariantLBP(Descriptor):
    """How often each ring of neighbours, up to rotation, is no darker than its centre: (B, 36), integers 0..127."""

    length = 36
    bins: Tensor

    def __init__(self) -> None:
        super().__init__()
        codes, turns = torch.arange(256)[:, None], torch.arange(8)
        smallest_rotation = ((codes >> turns | codes << (8 - turns)) & 255).amin(1)
        self.constant("bins", smallest_rotation.unique(return_inverse=True)[1])

    def describe(self, images: Tensor) -> Tensor:
        counts = histogram(binary_pattern(grey(images), RING, torch.ge), 256)
        return scale_to_peak(histogram(self.bins.expand_as(counts), self.length, counts), 127)
