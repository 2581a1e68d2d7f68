"""Dense SIFT's linear steps along one axis, as banded matrices.

A matrix holds a filter, its border rule and its sampling at once, so nothing is padded and only the needed positions
are computed. Long axes are cut into spans, which bounds the memory that an image of any size takes.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import torch
from torch import Tensor

SIZES = (4, 6, 8, 10)
"""Pixels between the cells of a descriptor."""
STEP = 4
"""Pixels between frames."""
CELLS = 4
MAGNIFICATION = 6
WINDOW = 1.5
SPAN_FRAMES = 128
BLOCK_ROWS = 16


class Band:
    """The map `out[r] = Σ_t weights[r, t] · x[taps[r, t]]`, kept as small dense blocks along the diagonal."""

    def __init__(self, taps: Tensor, weights: Tensor, device: torch.device) -> None:
        self.rows = len(taps)
        self.blocks = []
        for where, values in zip(taps.split(BLOCK_ROWS), weights.expand_as(taps).split(BLOCK_ROWS), strict=True):
            start, stop = int(where.min()), int(where.max()) + 1
            block = values.new_zeros(len(where), stop - start).scatter_add_(1, where - start, values)
            self.blocks.append((slice(start, stop), block.to(device, torch.float32)))

    def __call__(self, x: Tensor) -> Tensor:
        """Filter the last axis and move it to the front, which the product does for free: (..., L) to (rows, ...)."""
        columns = x.flatten(0, -2).T
        result = x.new_empty(self.rows, columns.shape[1])
        for (window, block), rows in zip(self.blocks, result.split(BLOCK_ROWS), strict=True):
            torch.mm(block, columns[window], out=rows)
        return result.view(self.rows, *x.shape[:-1])


@dataclass(frozen=True)
class Span:
    """A run of frames along one axis, and the filters that lead from its pixels to its cells."""

    frames: slice
    pixels: slice
    smooth: Band
    pool: Band


def anchors(length: int, size: int) -> range:
    """Where each frame's first cell lies. The offset gives all sizes the same frame centres."""
    return range((CELLS - 1) * (max(SIZES) - size) // 2, length - (CELLS - 1) * size, STEP)


def pitch(size: int) -> int:
    """Pixels between the positions at which some frame has a cell."""
    return math.gcd(STEP, size)


def cell_weights(size: int) -> Tensor:
    """The mean of the Gaussian window over each cell, (CELLS,): VLFeat's flat window."""
    centres = size * (torch.arange(CELLS) - (CELLS - 1) / 2)
    return torch.exp(-0.5 * ((torch.arange(1 - size, size) - centres[:, None]) / (WINDOW * size)) ** 2).mean(1)


def spans(length: int, size: int, device: torch.device) -> list[Span]:
    """The spans of an axis of `length` pixels, of about equal length."""
    starts = anchors(length, size)
    count = math.ceil(len(starts) / SPAN_FRAMES)
    edges = [len(starts) * i // count for i in range(count + 1)] if count else []
    return [_span(first, last, length, size, device) for first, last in pairwise(edges)]


@lru_cache(maxsize=2048)  # about 100 kB each; figures at their own size have hundreds of lengths
def _span(first: int, last: int, length: int, size: int, device: torch.device) -> Span:
    frames = slice(first, last)
    starts = anchors(length, size)[frames]
    cells = torch.arange(starts[0], starts[-1] + (CELLS - 1) * size + 1, pitch(size))
    offsets = torch.arange(1 - size, size)
    pooled = (cells[:, None] + offsets).clamp(0, length - 1)
    triangle = 1 - offsets.abs().double() / size
    # One more pixel on either side, for the gradient.
    smoothed = torch.arange(int(pooled.min()) - 1, int(pooled.max()) + 2)
    taps, weights = _gaussian(smoothed, length, size / MAGNIFICATION)
    pixels = slice(int(taps.min()), int(taps.max()) + 1)
    return Span(
        frames, pixels, Band(taps - pixels.start, weights, device), Band(pooled - smoothed[0], triangle, device)
    )


def _gaussian(positions: Tensor, length: int, sigma: float) -> tuple[Tensor, Tensor]:
    """Taps and weights that smooth with replicated borders.

    Just outside the image the result is continued in a straight line, 2·edge − inner, so that a central difference on
    the border equals VLFeat's one-sided difference. Inside, edge and inner are the same pixel.
    """
    radius = math.ceil(4 * sigma)
    offsets = torch.arange(-radius, radius + 1)
    kernel = torch.softmax(-0.5 * (offsets.double() / sigma) ** 2, 0)
    edge = positions.clamp(0, length - 1)[:, None]
    inner = 2 * edge - positions[:, None]
    return torch.cat([edge + offsets, inner + offsets], 1).clamp(0, length - 1), torch.cat([2 * kernel, -kernel])
