"""Group 3: wavelet texture energies. Our copy of the viewpoint paper lacks this group, so all of it is our choice."""

from math import pi, tau

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import shares
from figcls.features.viewpoint.grids import cell_count

GRIDS = (1, 2, 3, 5, 7)
SIDE = 128
WAVELENGTHS = (4, 8, 16)
ORIENTATIONS = 8
BANDWIDTH = 0.6
"""A wavelet's standard deviation, as a share of the step to the next wavelength or orientation."""
FAINT = 0.02
"""Added to every amplitude, in grey levels, so that a blank cell favours no orientation."""


class WaveletEnergies(Descriptor):
    """Each orientation's share of the log-Gabor amplitude (Field, 1987) at one wavelength in one cell: (B, 3 · 88 · 8).

    Ordered by wavelength, by cell of five grids and by orientation, from the x axis towards the y axis. The image is
    first averaged to 128×128.
    """

    length = len(WAVELENGTHS) * cell_count(GRIDS) * ORIENTATIONS
    wavelets: Tensor

    def __init__(self) -> None:
        super().__init__()
        axis = torch.fft.fftfreq(SIDE, dtype=torch.float64)
        frequency = torch.complex(axis[None], axis[:, None])
        octaves = (frequency.abs() * torch.tensor(WAVELENGTHS).view(-1, 1, 1, 1)).log2()
        step = pi / ORIENTATIONS
        turn = (frequency.angle() - step * torch.arange(ORIENTATIONS).double().view(-1, 1, 1) + pi) % tau - pi
        self.constant("wavelets", torch.exp(-(octaves**2 + (turn / step) ** 2) / (2 * BANDWIDTH**2)))

    def describe(self, images: Tensor) -> Tensor:
        spectrum = torch.fft.fft2(F.adaptive_avg_pool2d(grey(images).double()[:, None], SIDE))
        scales = []
        for wavelets in self.wavelets:
            response = torch.fft.ifft2(spectrum * wavelets)
            amplitude = F.avg_pool2d(response.real.square().add_(response.imag.square()), 2).sqrt_()
            cells = torch.cat([F.adaptive_avg_pool2d(amplitude, grid).flatten(2) for grid in GRIDS], dim=2)
            scales.append(shares(cells.mT + FAINT))
        return torch.stack(scales, dim=1)
