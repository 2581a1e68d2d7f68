"""ACC, the auto colour correlogram (Huang et al., 1997)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import HueBins, value_and_chroma
from figcls.features.descriptors.ops import histogram

COLOURS = 64
REACH = 4


class AutoColourCorrelogram(Descriptor):
    """For each of 64 colours and the distances 1 to 4, the sixteenths of the pixels that far away that match.

    (B, 256), integers 0..15. The colours are 8 hues × 4 saturations × 2 values.
    """

    length = COLOURS * REACH

    def __init__(self) -> None:
        super().__init__()
        self.hue = HueBins(8)

    def describe(self, images: Tensor) -> Tensor:
        value, chroma = value_and_chroma(images)
        saturation = chroma.float().mul_(255).div_(value.clamp(min=1).float().mul_(64)).int().byte()
        colour = 8 * self.hue(images) + 2 * saturation + (value >> 7)

        codes = colour.long()
        pixels = histogram(codes, COLOURS).clamp(min=1)
        padded = F.pad(colour, (REACH, REACH, 0, REACH), value=COLOURS)
        correlogram = []
        for distance in range(1, REACH + 1):
            ordered_pairs = 2 * histogram(codes, COLOURS, _matches_ahead(colour, padded, distance))
            correlogram.append(2 * ordered_pairs // (distance * pixels))
        return torch.stack(correlogram, dim=2)


def _matches_ahead(colour: Tensor, padded: Tensor, distance: int) -> Tensor:
    """How many pixels of the square ring around each pixel have its colour, counting only those read after it."""
    height, width = colour.shape[1:]
    matches = torch.zeros_like(colour)
    for dy in range(distance + 1):
        for dx in range(-distance, distance + 1):
            if max(abs(dx), dy) == distance and (dy, dx) > (0, 0):
                matches += (padded[:, dy : dy + height, REACH + dx : REACH + dx + width] == colour).view(torch.uint8)
    return matches
