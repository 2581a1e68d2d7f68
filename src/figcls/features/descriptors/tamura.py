"""Tamura's texture features (Tamura, Mori and Yamawaki, 1978), in LIRE's form."""

from math import pi

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import LinearGrey
from figcls.features.descriptors.ops import gradient, histogram, neighbour, shrink

SIDE = 64
DIRECTIONS = 16


class Tamura(Descriptor):
    """Coarseness, contrast and the counts of 16 gradient directions, of the image shrunk to 64 pixels: (B, 18)."""

    length = 2 + DIRECTIONS

    def __init__(self) -> None:
        super().__init__()
        self.grey = LinearGrey()

    def describe(self, images: Tensor) -> Tensor:
        grey = shrink(images, SIDE, self.grey)
        return torch.column_stack([_coarseness(grey.double()), _contrast(grey.double()), _directions(grey)])


def _coarseness(grey: Tensor) -> Tensor:
    """Each interior pixel scores 4 where the larger window changes more than the smaller, else 2."""
    coarse = neighbour(_change(grey, 2) > _change(grey, 1), 0, 0)
    return (2 + 2 * coarse).sum((1, 2)).double() / grey[0].numel()


def _change(grey: Tensor, scale: int) -> Tensor:
    """The larger of the changes across and down in a sum over a window. LIRE's are 4^scale wide and off centre."""
    side, step = 4**scale, 2 ** (scale - 1)
    padded = F.pad(grey, (2 * step, side - 1, 2 * step, side - 1), mode="replicate")
    integral = F.pad(padded.cumsum(1).cumsum(2), (1, 0, 1, 0))
    strips = integral[:, side:] - integral[:, :-side]
    window = (strips[:, :, side:] - strips[:, :, :-side]) / side
    across = window[:, step:-step, 2 * step :] - window[:, step:-step, : -2 * step]
    down = window[:, 2 * step :, step:-step] - window[:, : -2 * step, step:-step]
    return across.abs().maximum(down.abs())


def _contrast(grey: Tensor) -> Tensor:
    """The variance over the fourth root of the fourth moment, which LIRE does not divide by the pixel count."""
    pixels = grey[0].numel()
    # Scaled by the pixel count, the deviations are whole numbers: a flat image gives exactly 0.
    squares = (pixels * grey - grey.sum((1, 2), keepdim=True)).square()
    return (squares.mean((1, 2)) / squares.square().sum((1, 2)) ** 0.25 / pixels).nan_to_num(0)


def _directions(grey: Tensor) -> Tensor:
    """Pixels without a gradient count in the first bin."""
    across, down = gradient(grey, middle=1)
    angle = (pi / 2 + (across.double() / down).atan()).nan_to_num(0)
    return histogram((5 * angle).long(), DIRECTIONS)
