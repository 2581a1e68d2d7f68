"""PHOG, the pyramid of histograms of oriented gradients (Bosch, Zisserman and Munoz, 2007)."""

from math import pi, tan

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import LinearGrey
from figcls.features.descriptors.ops import gradient, neighbour, scale_to_peak

BINS = 30
WEAKEST_EDGE = 60
VOTE_BITS = 32
"""Votes are fixed-point numbers, so that their sums do not depend on the order of adding."""


class PyramidOfGradients(Descriptor):
    """30 orientations of the edge pixels in the whole image, its 2×2 regions by rows and its 4×4 regions by columns.

    (B, 630), integers 0..15.
    """

    length = (1 + 4 + 16) * BINS

    def __init__(self) -> None:
        super().__init__()
        self.grey = LinearGrey()

    def describe(self, images: Tensor) -> Tensor:
        count, _, height, width = images.shape
        if min(height, width) < 3:
            return images.new_zeros(count, self.length)
        gx, gy = gradient(self.grey(images), middle=2)
        # Listing the few edge pixels makes a GPU wait once, and saves most of the work.
        image, y, x = _edges(gx, gy).nonzero(as_tuple=True)
        place = (image * (height - 2) + y) * (width - 2) + x
        angle = (gy.take(place).double() / gx.take(place)).atan_()

        position = ((angle / pi + 0.5) * (BINS << VOTE_BITS)).round_().long()
        lower, fraction = position >> VOTE_BITS, position & ((1 << VOTE_BITS) - 1)
        # As in LIRE, the farther bin gets the larger share, unless the angle lies exactly on a bin.
        to_lower = fraction.masked_fill_(fraction == 0, 1 << VOTE_BITS)
        to_upper = (1 << VOTE_BITS) - to_lower

        def pool(grid: int) -> Tensor:
            """(B, grid, grid, BINS). Pixels that the grid leaves over go to a further row or column, then dropped."""
            row = _regions(height, grid, images.device).index_select(0, y)
            column = _regions(width, grid, images.device).index_select(0, x)
            slot = ((image * (grid + 1) + row) * (grid + 1) + column) * (BINS + 2) + lower
            votes = slot.new_zeros(count, grid + 1, grid + 1, BINS + 2)
            votes.view(-1).scatter_add_(0, slot, to_lower).scatter_add_(0, slot + 1, to_upper)
            votes[..., 0] += votes[..., BINS]
            return votes[:, :grid, :grid, :BINS]

        levels = [pool(1), pool(2), pool(4).transpose(1, 2)]
        return scale_to_peak(torch.cat([level.flatten(1, 2) for level in levels], dim=1), 15)


def _regions(side: int, grid: int, device: torch.device) -> Tensor:
    """The region of each interior pixel along one side, or `grid` for those left over."""
    if side < grid:
        return torch.full((side - 2,), grid, device=device)
    return (torch.arange(1, side - 1, device=device) // (side // grid)).clamp(max=grid)


def _edges(gx: Tensor, gy: Tensor) -> Tensor:
    """Where the gradient is strong, and stronger than at both neighbours along its direction."""
    across, down = gx.float().square_(), gy.float().square_()
    power = across + down
    padded = F.pad(power, (1, 1, 1, 1))
    # Squared gradients are whole numbers below 2^24, so float32 holds them exactly.
    level = down < tan(pi / 8) ** 2 * across
    upright = across < tan(pi / 8) ** 2 * down
    diagonal = ~(level | upright)
    opposed = (gx ^ gy) < 0
    directions = {(1, 0): level, (0, 1): upright, (1, 1): diagonal & ~opposed, (1, -1): diagonal & opposed}

    peak = torch.zeros_like(level)
    for (dx, dy), along in directions.items():
        peak |= along & (power > neighbour(padded, dx, dy).maximum(neighbour(padded, -dx, -dy)))
    return peak & (power > WEAKEST_EDGE**2)
