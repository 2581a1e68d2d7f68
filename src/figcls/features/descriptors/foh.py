"""FOH, a fuzzy colour histogram in opponent space. It follows the paper's description, as LIRE's own is broken."""

from itertools import product

import torch
from torch import Tensor, nn

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.fuzzy import memberships
from figcls.features.descriptors.ops import histogram, look_up

RAMPS = ((0.15, 0.25), (0.45, 0.55), (0.75, 0.85))
INTENSITIES = 3 * 255 + 1
WHOLE = 102
"""A colour axis's memberships are whole numbers of 102nds, so pixels are summed exactly."""


def _sets(span: int) -> Tensor:
    """The four memberships of each coordinate in 0..span: (4, span + 1)."""
    return memberships(torch.arange(span + 1, dtype=torch.float64) / span, RAMPS)


class ColourAxis(nn.Module):
    """For coordinates in 0..span: the lower of the two sets that share each, and the weights of both in 102nds."""

    lower: Tensor
    upper_weight: Tensor

    def __init__(self, span: int) -> None:
        super().__init__()
        position = (WHOLE * torch.arange(4)[:, None] * _sets(span)).sum(0).round().short()
        lower = (position // WHOLE).clamp(max=2)
        self.register_buffer("lower", lower, persistent=False)
        self.register_buffer("upper_weight", position - WHOLE * lower, persistent=False)

    def forward(self, coordinate: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        coordinate = coordinate.int()
        upper_weight = look_up(self.upper_weight, coordinate)
        return look_up(self.lower, coordinate), (WHOLE - upper_weight, upper_weight)


class FuzzyOpponentHistogram(Descriptor):
    """Four fuzzy sets on each of red–green (varying fastest), yellow–blue and intensity: (B, 64), summing to 1."""

    length = 64
    intensity_sets: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.red_green, self.yellow_blue = ColourAxis(510), ColourAxis(1020)
        self.constant("intensity_sets", _sets(INTENSITIES - 1))

    def describe(self, images: Tensor) -> Tensor:
        red, green, blue = images.short().unbind(1)
        i, first = self.red_green(red - green + 255)
        j, second = self.yellow_blue(red + green - 2 * blue + 510)

        # A pixel is shared among the 2×2 colour bins that start at (i, j). Intensity is made fuzzy after counting.
        lowest = (9 * (red + green + blue) + 3 * j + i).long()
        joint = lowest.new_zeros(len(images), INTENSITIES, 4, 4)
        for di, dj in product(range(2), repeat=2):
            votes = histogram(lowest, INTENSITIES * 9, first[di] * second[dj])
            joint[:, :, dj : dj + 3, di : di + 3] += votes.view(-1, INTENSITIES, 3, 3)
        return self.intensity_sets @ joint.flatten(2).double() / (WHOLE**2 * lowest[0].numel())
