"""EHD, the edge histogram descriptor of MPEG-7."""

from math import sqrt

import torch
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import luma
from figcls.features.descriptors.ops import block_sums, edge_strengths, histogram, nearest_level

BLOCKS = 1100
WEAKEST_EDGE = 11
NO_EDGE = 5
LEVELS = (
    (0.010867, 0.057915, 0.099526, 0.144849, 0.195573, 0.260504, 0.358031, 0.530128),
    (0.012266, 0.069934, 0.125879, 0.182307, 0.243396, 0.314563, 0.411728, 0.564319),
    (0.004193, 0.025852, 0.046860, 0.068519, 0.093286, 0.123490, 0.161505, 0.228960),
    (0.004174, 0.025924, 0.046232, 0.067163, 0.089655, 0.115391, 0.151904, 0.217745),
    (0.006778, 0.051667, 0.108650, 0.166257, 0.224226, 0.285691, 0.356375, 0.450972),
)


class EdgeHistogram(Descriptor):
    """In each of 4×4 regions, the share of blocks with a vertical, horizontal, 45°, 135° or non-directional edge.

    (B, 80), integers 0..7.
    """

    length = 16 * 5
    levels: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.constant("levels", torch.tensor(LEVELS, dtype=torch.float64))

    def describe(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        half = max(1, int(sqrt(height * width / BLOCKS) / 2))
        side = 2 * half
        images = images[:, :, : height - height % side, : width - width % side]

        video_luma = luma(images, order=(0, 1, 2)).mul_(219 / 256).add_(16.5).int().byte()
        strength, kind = edge_strengths(block_sums(video_luma, half, half).double() * (4 / side**2)).max(1)
        kind.masked_fill_(strength < WEAKEST_EDGE, NO_EDGE)

        top, left = (side * torch.arange(blocks, device=images.device) for blocks in kind.shape[1:])
        region = 4 * (4 * top // height)[:, None] + 4 * left // width
        counts = histogram(6 * region + kind, 16 * 6).view(-1, 16, 6).double()
        # A very thin image has regions without blocks, to which LIRE gives the top level.
        share = (counts[..., :NO_EDGE] / counts.sum(2, keepdim=True)).nan_to_num_(1)
        return nearest_level(share, self.levels)
