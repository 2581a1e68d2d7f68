"""FCTH, the fuzzy colour and texture histogram (Chatzichristofis and Boutalis, 2008)."""

from itertools import pairwise

import torch
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import luma
from figcls.features.descriptors.fuzzy import memberships, texture_by_colour
from figcls.features.descriptors.ops import quadrants

LEVELS = (
    [[130.089, 9317.313, 22434.356, 43120.549, 83168.640, 101430.526, 174840.658, 224480.415]]
    + [[130.089, 9317.313, 22434.356, 43120.549, 83168.640, 151430.526, 174840.658, 224480.415]]
    + [[239.769, 17321.704, 39113.643, 69333.512, 79122.464, 90980.333, 161795.933, 184729.986]] * 4
    + [[180.197, 23730.024, 41457.153, 53918.554, 69122.464, 81980.333, 91795.933, 124729.986]] * 2
)


class FuzzyColourTexture(Descriptor):
    """24 fuzzy colours for each of eight textures: low or high energy in a block's three Haar details.

    (B, 192), integers 0..7.
    """

    length = 8 * 24
    levels: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.constant("levels", torch.tensor(LEVELS, dtype=torch.float64))

    def describe(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        block_height, block_width = max(4, 2 * (height // 80)), max(4, 2 * (width // 80))
        rows, columns = (height - 1) // block_height, (width - 1) // block_width
        images = images[:, :, : rows * block_height, : columns * block_width]

        strips, heights = _quarter_rows(luma(images, order=(2, 1, 0)).int(), block_height)
        cells, widths = _quarter_rows(strips.mT.contiguous(), block_width)
        a, b, c, d = quadrants(cells.mT.double().contiguous() / (heights[:, None] * widths))

        diagonal = memberships(_energy(b + c - a - d), [(20, 90)])
        across = memberships(_energy(a + c - b - d), [(20, 90)])
        down = memberships(_energy(c + d - a - b), [(20, 80)])
        textures = diagonal[:, None, None].minimum(across[:, None]).minimum(down).flatten(0, 2).transpose(0, 1)
        return texture_by_colour(images, (block_height, block_width), textures, self.levels)


def _quarter_rows(planes: Tensor, block: int) -> tuple[Tensor, Tensor]:
    """Cut each run of `block` rows into four, which may be unequal: their sums (B, 4n, W) and their heights (4n,)."""
    runs = planes.unflatten(1, (planes.shape[1] // block, block))
    cuts = pairwise(quarter * block // 4 for quarter in range(5))
    sums = torch.stack([runs[:, :, start:end].sum(2, dtype=torch.int32) for start, end in cuts], dim=2).flatten(1, 2)
    return sums, (torch.arange(sums.shape[1] + 1, device=planes.device) * block // 4).diff()


def _energy(details: Tensor) -> Tensor:
    """The root mean square of each block's four details: (B, 2 rows, 2 columns) -> (B, rows, columns)."""
    # LIRE keeps a detail in a signed byte, so some very strong edges look weak.
    wrapped = details.abs().int() & 255
    folded = wrapped.minimum(256 - wrapped)
    a, b, c, d = quadrants(folded * folded)
    return ((a + b + c + d).double() / 4).sqrt_()
