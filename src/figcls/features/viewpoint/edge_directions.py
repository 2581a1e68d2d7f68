"""Group 4: histograms of edge directions."""

from math import tau

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import gradient, shares
from figcls.features.viewpoint.grids import cell_count, cell_histograms, cell_map

GRIDS = (1, 2, 3)
BINS = 64


class EdgeDirections(Descriptor):
    """Sobel gradients in 64 directions, weighted by their rounded magnitude, in each cell of three grids: (B, 14 · 64).

    Bin 0 is centred on "brighter to the right" and bin 16 on "brighter below". A cell sums to 1, or to 0 if it is flat.
    """

    length = cell_count(GRIDS) * BINS

    def describe(self, images: Tensor) -> Tensor:
        padded = F.pad(grey(images), (1, 1, 1, 1), mode="replicate")
        across, down = (part.double() for part in gradient(padded, middle=2))
        direction = down.atan2(across).mul_(BINS / tau).round_().short().remainder_(BINS)
        magnitude = across.hypot_(down).round_().long()
        cells = [cell_histograms(direction, BINS, cell_map(direction, grid), grid, magnitude) for grid in GRIDS]
        return shares(torch.cat(cells, dim=1))
