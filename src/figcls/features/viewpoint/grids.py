"""Histograms of the cells of a square grid laid over the image."""

import torch
from torch import Tensor

from figcls.features.descriptors.ops import histogram


def cell_map(planes: Tensor, grid: int) -> Tensor:
    """The cell of each pixel of (B, H, W), numbered by rows: int16 (H, W). Row y is in grid row ⌊grid · y / H⌋."""
    rows, columns = (grid * torch.arange(side, device=planes.device) // side for side in planes.shape[1:])
    return grid * rows.short()[:, None] + columns.short()


def cell_histograms(codes: Tensor, bins: int, cells: Tensor, grid: int, weights: Tensor | None = None) -> Tensor:
    """`histogram` of codes (B, H, W) in each cell of the map `cells` (H, W): (B, grid², bins), under 2^15 in all."""
    return histogram(bins * cells + codes, grid**2 * bins, weights).view(-1, grid**2, bins)


def cell_count(grids: tuple[int, ...]) -> int:
    return sum(grid**2 for grid in grids)
