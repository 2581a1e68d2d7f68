"""Group 5: uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002) over four scales."""

import torch
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import RING, binary_pattern, block_sums, histogram, shares

REDUCTIONS = (1, 2, 4, 8)


class UniformLBP(Descriptor):
    """One histogram of the image at full, 1/2, 1/4 and 1/8 size, whose pixels count 1, 2, 4 and 8 times: (B, 59).

    The bins are the 58 codes with at most two changes round the ring, ascending, and then all others. They sum to 1.
    """

    length = 59
    bins: Tensor

    def __init__(self) -> None:
        super().__init__()
        bits = torch.arange(256)[:, None] >> torch.arange(8) & 1
        uniform = (bits != bits.roll(1, dims=1)).sum(1) <= 2
        self.constant("bins", torch.where(uniform, uniform.cumsum(0) - 1, self.length - 1))

    def describe(self, images: Tensor) -> Tensor:
        values = grey(images)
        # Sums of blocks compare just as their means do, and need no rounding.
        scaled = {step: values if step == 1 else block_sums(values, step, step) for step in REDUCTIONS}
        weighted = [step * histogram(binary_pattern(small, RING, torch.ge), 256) for step, small in scaled.items()]
        counts = torch.stack(weighted).sum(0)
        return shares(histogram(self.bins.expand_as(counts), self.length, counts))
