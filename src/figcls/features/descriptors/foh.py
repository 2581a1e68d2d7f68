"""FOH, a fuzzy colour histogram in opponent space. It follows the paper's description, as LIRE's own is broken."""

from itertools import product

import torch
from torch import Tensor, nn

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.fuzzy import memberships
from figcls.features.descriptors.ops import histogram, look_up
from figcls.registry import register

RAMPS = ((0.15, 0.25), (0.45, 0.55), (0.75, 0.85))
SPANS = (510, 1020, 765)
WHOLE = 306
"""Every membership is a whole number of 306ths, so the histogram is summed exactly."""


class FuzzyAxis(nn.Module):
    """For coordinates in 0..span: the lower of the two sets that share each, and the weights of both in 306ths."""

    lower: Tensor
    upper_weight: Tensor

    def __init__(self, span: int) -> None:
        super().__init__()
        sets = memberships(torch.arange(span + 1, dtype=torch.float64) / span, RAMPS)
        position = (WHOLE * torch.arange(4)[:, None] * sets).sum(0).round().int()
        lower = (position // WHOLE).clamp(max=2)
        self.register_buffer("lower", lower.byte(), persistent=False)
        self.register_buffer("upper_weight", position - WHOLE * lower, persistent=False)

    def forward(self, coordinate: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        coordinate = coordinate.int()
        upper_weight = look_up(self.upper_weight, coordinate)
        return look_up(self.lower, coordinate), (WHOLE - upper_weight, upper_weight)


@register("foh")
class FuzzyOpponentHistogram(Descriptor):
    """Four fuzzy sets on each of red–green (varying fastest), yellow–blue and intensity: (B, 64), summing to 1."""

    length = 64

    def __init__(self) -> None:
        super().__init__()
        self.red_green, self.yellow_blue, self.intensity = (FuzzyAxis(span) for span in SPANS)

    def describe(self, images: Tensor) -> Tensor:
        red, green, blue = images.short().unbind(1)
        i, first = self.red_green(red - green + 255)
        j, second = self.yellow_blue(red + green - 2 * blue + 510)
        k, third = self.intensity(red + green + blue)

        # A pixel is shared among the 2×2×2 bins that start at its lowest.
        lowest = (i + 4 * j + 16 * k).long()
        total = lowest.new_zeros(len(images), 64)
        for di, dj in product(range(2), repeat=2):
            weight = first[di] * second[dj]
            for dk in range(2):
                total += histogram(lowest, 64, weight * third[dk]).roll(di + 4 * dj + 16 * dk, dims=1)
        return total.double() / (WHOLE**3 * lowest[0].numel())
