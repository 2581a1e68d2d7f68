"""Batched operations on pixel grids. Rows and columns are the last two axes; offsets are (dx, dy), with y down.

Sums are taken in integers wherever the formula allows, so that they do not depend on the batch or the device.
"""

from collections.abc import Callable, Sequence
from math import sqrt

import torch
from torch import Tensor

RING = ((-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0))
"""The eight neighbours of a pixel, clockwise from the top left."""


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]` for a one-dimensional table, several times faster on the CPU."""
    return table.index_select(0, index.int().flatten()).view(index.shape)


def take_columns(planes: Tensor, columns: Tensor) -> Tensor:
    """`planes[..., columns]`, several times faster on the CPU."""
    return planes.gather(-1, columns.expand(*planes.shape[:-1], -1))


def histogram(codes: Tensor, bins: int, weights: Tensor | None = None) -> Tensor:
    """Count each image's codes, or sum their integer weights: (B, ...) in 0..bins-1 -> int64 (B, bins)."""
    codes = codes.flatten(1).long()
    weights = codes.new_ones(1).expand_as(codes) if weights is None else weights.flatten(1).long()
    return codes.new_zeros(len(codes), bins).scatter_add_(1, codes, weights)


def shares(counts: Tensor) -> Tensor:
    """Non-negative counts divided by their sum along the last axis, in float64. All zeros stay zeros."""
    counts = counts.double()
    return (counts / counts.sum(-1, keepdim=True)).nan_to_num_(0)


def scale_to_peak(counts: Tensor, peak: int) -> Tensor:
    """⌊peak · count / largest count⌋ along the last axis. All zeros stay zeros."""
    return peak * counts // counts.amax(-1, keepdim=True).clamp(min=1)


def nearest_level(values: Tensor, levels: Tensor) -> Tensor:
    """The index of the nearest of the ascending `levels` (..., L), which broadcast. Ties go to the lower."""
    midpoints = (levels[..., :-1] + levels[..., 1:]) / 2
    return (values[..., None] > midpoints).sum(-1)


def neighbour(planes: Tensor, dx: int, dy: int) -> Tensor:
    """For each interior pixel, the one at offset (dx, dy): (..., H, W) -> a view (..., H - 2, W - 2)."""
    height, width = planes.shape[-2:]
    return planes[..., 1 + dy : height - 1 + dy, 1 + dx : width - 1 + dx]


def binary_pattern(grey: Tensor, offsets: Sequence[tuple[int, int]], compare: Callable[..., Tensor]) -> Tensor:
    """Σ 2^i · compare(neighbour i, centre) at each interior pixel: (B, H, W) -> uint8 (B, H - 2, W - 2)."""
    centre = neighbour(grey, 0, 0)
    codes = centre.new_zeros(centre.shape, dtype=torch.uint8)
    for bit, offset in enumerate(offsets):
        codes.add_(compare(neighbour(grey, *offset), centre).view(torch.uint8), alpha=1 << bit)
    return codes


def gradient(grey: Tensor, middle: int) -> tuple[Tensor, Tensor]:
    """Right minus left and bottom minus top with the weights (1, middle, 1): 2 is Sobel's and 1 is Prewitt's.

    uint8 (B, H, W) -> two int16 (B, H - 2, W - 2).
    """
    grey = grey.short()
    across = grey[:, :, 2:] - grey[:, :, :-2]
    down = grey[:, 2:] - grey[:, :-2]
    return (
        (across[:, :-2] + across[:, 2:]).add_(across[:, 1:-1], alpha=middle),
        (down[:, :, :-2] + down[:, :, 2:]).add_(down[:, :, 1:-1], alpha=middle),
    )


def block_sums(planes: Tensor, height: int, width: int) -> Tensor:
    """Sum uint8 pixels over blocks tiled from the top left: (..., H, W) -> int64 (..., H // height, W // width)."""
    rows, columns = planes.shape[-2] // height, planes.shape[-1] // width
    planes = planes[..., : rows * height, : columns * width]
    strips = planes.unflatten(-2, (rows, height)).sum(-2, dtype=torch.int32)
    return strips.unflatten(-1, (columns, width)).sum(-1)


def quadrants(cells: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Top left, top right, bottom left and bottom right of each 2×2 group: (..., 2h, 2w) -> four (..., h, w)."""
    return cells[..., 0::2, 0::2], cells[..., 0::2, 1::2], cells[..., 1::2, 0::2], cells[..., 1::2, 1::2]


def edge_strengths(cells: Tensor) -> Tensor:
    """MPEG-7's edge filters on each 2×2 group: (B, 2h, 2w) -> (B, 5, h, w).

    The order is vertical, horizontal, 45°, 135°, non-directional.
    """
    a, b, c, d = quadrants(cells)
    responses = [a - b + c - d, a + b - c - d, sqrt(2) * (a - d), sqrt(2) * (b - c), 2 * (a - b - c + d)]
    return torch.stack(responses, dim=1).abs_()


def shrink(images: Tensor, side: int, convert: Callable[[Tensor], Tensor] = lambda images: images) -> Tensor:
    """Scale `convert(images)` down until its longer side is `side`, bit for bit as Java's bilinear resampling does.

    uint8 (B, 3, H, W) -> uint8 (B, ..., h, w). `convert` must work pixel by pixel: it only sees those that are read.
    Images that are small enough, or that would end up under two pixels wide, keep their size.
    """
    height, width = images.shape[-2:]
    factor = side / max(height, width)
    new_height, new_width = int(height * factor + 0.5), int(width * factor + 0.5)
    if factor >= 1 or min(new_height, new_width) < 2:
        return convert(images)
    rows, below = _taps(height, new_height, images.device)
    columns, beside = _taps(width, new_width, images.device)
    taps = convert(take_columns(images.index_select(-2, rows), columns))
    top, bottom = taps.int().chunk(2, dim=-2)
    left, right = (top * (256 - below[:, None]) + bottom * below[:, None]).chunk(2, dim=-1)
    return ((left * (256 - beside) + right * beside + 32768) >> 16).byte()


def _taps(old: int, new: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Along one axis: all first source indices and then all second ones, and the second's weight out of 256."""
    position = (2**31 * old // new + torch.arange(new, device=device) * (2**32 * old // new) - 2**31) >> 24
    first = position >> 8
    return torch.cat([first, first + 1]).clamp(0, old - 1), (position & 255).int()
