"""Group 2: a pyramid over the log-polar Fourier spectrum, which the viewpoint paper calls curvelet features."""

from itertools import product
from math import pi

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey

RINGS = (1, 2, 4, 8)
SECTORS = (1, 2, 4, 8, 16, 32)
RADII, ANGLES = 128, 256
OCTAVES = 6
"""The samples reach from half a cycle a pixel down through this many octaves."""


class PolarFourier(Descriptor):
    """The mean log amplitude in each cell of every rings × sectors partition of the spectrum: (B, 15 · 63).

    Rings run outwards. Sectors cover half a turn, from the x axis towards the y axis, as the other half repeats it.
    """

    length = sum(RINGS) * sum(SECTORS)
    frequencies: Tensor

    def __init__(self) -> None:
        super().__init__()
        outwards, around = ((torch.arange(count, dtype=torch.float64) + 0.5) / count for count in (RADII, ANGLES))
        radius = 0.5 * 2 ** (OCTAVES * (outwards - 1))
        self.constant("frequencies", torch.view_as_real(torch.polar(radius[:, None], pi * around)))

    def describe(self, images: Tensor) -> Tensor:
        count, _, height, width = images.shape
        values = grey(images).double()
        spectrum = torch.fft.fft2(values - values.mean((1, 2), keepdim=True), norm="ortho")
        amplitude = torch.fft.fftshift(spectrum.abs().log1p_(), dim=(1, 2))

        # grid_sample spans -1..1, and on an even side frequency zero lies half a sample past the middle.
        x, y = 2 * self.frequencies.movedim(2, 0)
        places = torch.stack([x + (1 - width % 2) / width, y + (1 - height % 2) / height], dim=2)
        polar = F.grid_sample(amplitude[None], places[None], padding_mode="border", align_corners=False)[0]

        finest = F.adaptive_avg_pool2d(polar, (max(RINGS), max(SECTORS)))
        levels = [F.adaptive_avg_pool2d(finest, cells).view(count, -1) for cells in product(RINGS, SECTORS)]
        return torch.cat(levels, dim=1)
