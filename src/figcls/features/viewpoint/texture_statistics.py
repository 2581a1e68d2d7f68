"""Group 1: statistics of the intensities and of their co-occurrence (Haralick, Shanmugam and Dinstein, 1973)."""

import torch
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import shares
from figcls.features.viewpoint.grids import cell_count, cell_histograms, cell_map

GRIDS = (1, 2, 3, 5, 7)
LEVELS = 16
"""The side of a co-occurrence matrix."""


class TextureStatistics(Descriptor):
    """Ten intensity statistics and three co-occurrence measures for each cell of five grids: (B, 88 · 13).

    A cell without pixels, in an image smaller than the grid, gives zeros.
    """

    length = cell_count(GRIDS) * 13

    def describe(self, images: Tensor) -> Tensor:
        values = grey(images)
        levels = values // (256 // LEVELS)
        counts, pairs = [], []
        for grid in GRIDS:
            cells = cell_map(values, grid)
            counts.append(cell_histograms(values, 256, cells, grid))
            pairs.append(_cooccurrence(levels, cells, grid))
        return torch.cat([_intensity(torch.cat(counts, dim=1)), _haralick(torch.cat(pairs, dim=1))], dim=2)


def _intensity(counts: Tensor) -> Tensor:
    """Histograms (..., 256) -> the ten statistics (..., 10) of intensities in 0..1, in the paper's order."""
    level = torch.arange(256, device=counts.device).double() / 255
    share = shares(counts)
    up_to = counts.cumsum(-1)
    pixels = up_to[..., -1:]

    def ranked(rank: Tensor) -> Tensor:
        """The intensity of the pixel at this place, from 0, in ascending order."""
        return torch.searchsorted(up_to, (rank + 1).minimum(pixels))[..., 0].double() / 255

    def mean_between(start: float, end: float) -> Tensor:
        """The mean of the sorted pixels between two quantiles. A pixel on a boundary counts in part."""
        above = share.cumsum(-1)
        inside = above.clamp(start, end) - (above - share).clamp(start, end)
        return (inside * level).sum(-1) / (end - start)

    lowest, highest = ranked(0 * pixels), ranked(pixels - 1)
    median = (ranked((pixels - 1) // 2) + ranked(pixels // 2)) / 2
    mean = (share * level).sum(-1)
    centred = level - mean[..., None]
    deviation = (share * centred**2).sum(-1).sqrt()
    third_moment = (share * centred**3).sum(-1)
    square_sum = (counts * level**2).sum(-1)
    top, bottom = mean_between(0.75, 1), mean_between(0, 0.25)
    statistics = [lowest, highest, mean, highest - lowest, deviation, median, third_moment, square_sum, top, bottom]
    return torch.stack(statistics, dim=-1)


def _cooccurrence(levels: Tensor, cells: Tensor, grid: int) -> Tensor:
    """Symmetric counts of the pairs of pixels side by side, across or down, in one cell: (B, grid², LEVELS, LEVELS)."""

    def count(first: tuple[slice, slice], second: tuple[slice, slice]) -> Tensor:
        codes = LEVELS * levels[:, *first] + levels[:, *second]
        together = (cells[first] == cells[second]).long().expand_as(codes)
        return cell_histograms(codes, LEVELS**2, cells[first], grid, together).unflatten(2, (LEVELS, LEVELS))

    every, head, tail = slice(None), slice(None, -1), slice(1, None)
    pairs = count((every, head), (every, tail)) + count((head, every), (tail, every))
    return pairs + pairs.mT


def _haralick(pairs: Tensor) -> Tensor:
    """Counts (..., LEVELS, LEVELS) -> entropy in nats, energy and homogeneity (..., 3), as in scikit-image."""
    share = shares(pairs.flatten(-2))
    level = torch.arange(LEVELS, device=pairs.device)
    distance = (level[:, None] - level).flatten()
    entropy = torch.special.entr(share).sum(-1)
    return torch.stack([entropy, share.norm(dim=-1), (share / (1 + distance**2)).sum(-1)], dim=-1)
