"""Group 3: wavelet texture energies. Our copy of the viewpoint paper lacks this group, so all of it is our choice."""

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import quadrants
from figcls.features.viewpoint.grids import cell_count
from figcls.registry import register

GRIDS = (1, 2, 3, 5, 7)
SCALES = 4


@register("wavelet_energies")
class WaveletEnergies(Descriptor):
    """The root mean square of the orthonormal Haar details of intensities in 0..1: (B, 4 · 3 · 88).

    Ordered by scale (finest first), by detail (change across, change down, diagonal) and by cell of five grids.
    """

    length = SCALES * 3 * cell_count(GRIDS)

    def describe(self, images: Tensor) -> Tensor:
        smooth = grey(images).double()
        energies = []
        for _ in range(SCALES):
            height, width = smooth.shape[1:]
            a, b, c, d = quadrants(F.pad(smooth, (0, width % 2, 0, height % 2), mode="replicate"))
            smooth = (a + b + c + d) / 2
            power = torch.stack([a - b + c - d, a + b - c - d, a - b - c + d], dim=1).div_(2).square_()
            energies.append(torch.cat([F.adaptive_avg_pool2d(power, grid).flatten(2) for grid in GRIDS], dim=2))
        return torch.stack(energies, dim=1).sqrt() / 255
