"""CEDD, the colour and edge directivity descriptor (Chatzichristofis and Boutalis, 2008)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import luma
from figcls.features.descriptors.fuzzy import texture_by_colour
from figcls.features.descriptors.ops import edge_strengths

WEAKEST_EDGE = 14
LEVELS = (
    [[180.197, 23730.024, 61457.153, 113918.554, 179122.464, 260980.333, 341795.933, 554729.986]]
    + [[209.252, 22490.587, 60250.894, 120705.788, 181128.087, 234132.081, 325660.618, 520702.176]]
    + [[405.464, 4877.976, 10882.170, 18167.239, 27043.386, 38129.413, 52675.221, 79555.403]] * 2
    + [[968.885, 10725.159, 24161.205, 41555.917, 62895.628, 93066.271, 136976.133, 262897.861]] * 2
)


class ColourEdgeDirectivity(Descriptor):
    """24 fuzzy colours for each of six kinds of block: no edge, non-directional, horizontal, vertical, 45°, 135°.

    (B, 144), integers 0..7.
    """

    length = 6 * 24
    levels: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.constant("levels", torch.tensor(LEVELS, dtype=torch.float64))

    def describe(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        shorter = min(height, width)
        if shorter < 2:
            return images.new_zeros(len(images), self.length)
        blocks = 40 if shorter >= 80 else 20
        rows, columns = (blocks, blocks) if shorter >= 40 else (height // 2, width // 2)
        half_height, half_width = height // (2 * rows), width // (2 * columns)
        images = images[:, :, : 2 * rows * half_height, : 2 * columns * half_width]

        # Pooling adds pixel by pixel in reading order, which gives LIRE's rounding before the floor.
        sums = F.avg_pool2d(luma(images, order=(2, 1, 0)), (half_height, half_width), divisor_override=1)
        strengths = edge_strengths((sums * (1 / (half_height * half_width))).floor_())
        strongest = strengths.amax(1, keepdim=True)
        vertical, horizontal, rising, falling, undirected = (strengths / strongest).split(1, dim=1)
        kinds = torch.cat([undirected > 0.68, horizontal > 0.98, vertical > 0.98, rising > 0.98, falling > 0.98], dim=1)
        edge = strongest >= WEAKEST_EDGE
        textures = torch.cat([~edge, kinds & edge], dim=1)
        return texture_by_colour(images, (2 * half_height, 2 * half_width), textures, self.levels)
