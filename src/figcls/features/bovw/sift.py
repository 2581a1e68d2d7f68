"""Dense colour SIFT at four scales: kornia's orientation planes, completed to VLFeat's `vl_phow`."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import Literal

import torch
from torch import Tensor, nn

from figcls.features.bovw.batches import in_pieces
from figcls.features.bovw.filters import CELLS, SIZES, STEP, Span, anchors, cell_weights, pitch, spans
from figcls.features.descriptors.base import check_images
from figcls.runtime.devices import exact_float32

ANGLES = 8
LEAST_GRADIENT = 1e-4
LEAST_CONTRAST = 0.005
CAP = 0.2
EPSILON = 2.0**-23
TRACE = 0.01
"""Of the brightness, added to both colour channels so that they have a gradient in grey images too."""
LUMA = torch.tensor([0.3, 0.59, 0.11])
OPPONENT = torch.stack(
    [LUMA, torch.tensor([1, -1, 0]) / 2**0.5 + TRACE * LUMA, torch.tensor([1, 1, -2]) / 6**0.5 + TRACE * LUMA]
)


def _opponent(rgb: Tensor) -> Tensor:
    return (OPPONENT.to(rgb.device).expand(len(rgb), 3, 3) @ rgb.flatten(2)).view(rgb.shape)


def _grey(rgb: Tensor) -> Tensor:
    import kornia

    return kornia.color.rgb_to_grayscale(rgb)


def _hsv(rgb: Tensor) -> Tensor:
    import kornia

    return kornia.color.rgb_to_hsv(rgb) / rgb.new_tensor([2 * math.pi, 1, 1])[:, None, None]


COLOURS = {"opponent": (_opponent, 3, 0), "grey": (_grey, 1, 0), "hsv": (_hsv, 3, 2)}
"""The conversion from RGB, its number of channels, and the channel whose contrast decides whether a frame is blank."""

Colour = Literal["opponent", "hsv", "grey"]


class DenseSift(nn.Module):
    """VLFeat's `vl_phow` with step 4 and sizes 4, 6, 8 and 10. `colour` is opponent, hsv (384 values) or grey (128)."""

    def __init__(self, colour: Colour = "opponent") -> None:
        super().__init__()
        self.convert, channels, self.brightness = COLOURS[colour]
        self.length = channels * CELLS**2 * ANGLES

    def forward(self, images: Tensor) -> Tensor:
        """uint8 (B, 3, H, W) to uint8 (B, N, length), in the order of `frames`. Frames of low contrast are all zero."""
        check_images(images)
        result = images.new_empty(len(images), self.count(*images.shape[2:]), self.length)
        return in_pieces(self._collect, images, result)

    @staticmethod
    def frames(height: int, width: int) -> Tensor:
        """Each descriptor's centre x, centre y and size, int64 (N, 3): by size, then by x, then by y."""
        frames = []
        for size in SIZES:
            x, y = (torch.tensor(anchors(length, size)).long() + (CELLS - 1) * size // 2 for length in (width, height))
            frames.append(torch.cartesian_prod(x, y, torch.tensor([size])))
        return torch.cat(frames)

    @staticmethod
    def count(height: int, width: int) -> int:
        """N, the number of frames. It is 0 where a side is under 22 pixels."""
        return sum(len(anchors(width, size)) * len(anchors(height, size)) for size in SIZES)

    def non_blank(self, images: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """The descriptors that are not blank, in bounded parts: their images (n,), and whole float32 (n, length)."""
        check_images(images)
        for *_, tile in self._tiles(images):
            descriptors = tile.flatten(0, 2)
            rows = descriptors.amax(1).nonzero()[:, 0]
            yield rows // (tile.shape[1] * tile.shape[2]), descriptors.index_select(0, rows)

    def _tiles(self, images: Tensor) -> Iterator[tuple[int, slice, slice, Tensor]]:
        """The descriptors in bounded parts: size, frames along x and y, and whole float32 values (B, X, Y, length)."""
        height, width = images.shape[2:]
        # Most radiology is grey. A GPU forgoes this short cut, which would tie an image's rounding to its batch.
        grey = self.convert is _opponent and images.is_cpu and torch.equal(images[:, 1:], images[:, :-1])
        for size in SIZES:
            for x, y in product(spans(width, size, images.device), spans(height, size, images.device)):
                pixels = images[:, : 1 if grey else 3, y.pixels, x.pixels].float().div_(255)
                with exact_float32(images.device):
                    planes = _grey_planes(pixels, x, y) if grey else _planes(self.convert(pixels), x, y)
                    cells = y.pool(x.pool(planes))
                values = self._normalise(_gather(cells, size), size)
                if grey:
                    values = values.index_select(-2, torch.tensor([0, 1, 1]))
                yield size, x.frames, y.frames, values.flatten(-2)

    def _collect(self, images: Tensor, result: Tensor) -> None:
        height, width = images.shape[2:]
        shapes = [(len(anchors(width, size)), len(anchors(height, size))) for size in SIZES]
        grids = dict(zip(SIZES, zip(result.split([x * y for x, y in shapes], 1), shapes, strict=True), strict=True))
        for size, x, y, descriptors in self._tiles(images):
            rows, shape = grids[size]
            rows.unflatten(1, shape)[:, x, y] = descriptors.short()  # torch vectorises this route to uint8 alone

    def _normalise(self, raw: Tensor, size: int) -> Tensor:
        """Scale, cap and quantise (B, X, Y, C, 128) in place."""
        contrast = raw[..., self.brightness, :].sum(-1) / ((CELLS - 1) * size + 1) ** 2
        first = torch.linalg.vector_norm(raw, dim=-1, keepdim=True) + EPSILON
        raw.clamp_(max=CAP * first)  # capping before dividing by the first norm saves a pass
        second = torch.linalg.vector_norm(raw, dim=-1, keepdim=True) + EPSILON * first
        raw *= 512 * (contrast >= LEAST_CONTRAST)[..., None, None] / second
        return raw.floor_().clamp_(max=255)


@cache
def _orientation_planes() -> Callable[[Tensor], Tensor]:
    import kornia

    with torch.device("meta"):  # or its layers, unused here, would draw from the caller's random numbers
        sift = kornia.feature.DenseSIFTDescriptor(num_ang_bins=ANGLES)
    sift.eps = 1e-20  # it is added to squared gradients, which count from 1e-8
    return sift.get_gradient_histograms


def _planes(channels: Tensor, x: Span, y: Span) -> Tensor:
    """Smooth, and share each gradient between its two nearest angles: (B, C, H, W) to (B, C, ANGLES, H', W')."""
    smooth = y.smooth(x.smooth(channels)).permute(2, 3, 0, 1).contiguous()
    planes = _orientation_planes()(smooth.flatten(0, 1)[:, None])
    planes *= planes.sum(1, keepdim=True).ge_(LEAST_GRADIENT)
    return planes.unflatten(0, channels.shape[:2])


def _grey_planes(grey: Tensor, x: Span, y: Span) -> Tensor:
    """The planes of brightness and of one colour channel. In a grey image, both of those are the trace alone."""
    planes = _planes(grey, x, y)
    colour = planes.sum(2, keepdim=True).ge_(LEAST_GRADIENT / TRACE).mul_(TRACE)
    return planes * torch.cat([torch.ones_like(colour), colour], 1)


def _gather(cells: Tensor, size: int) -> Tensor:
    """Each frame's 4 × 4 cells under the Gaussian window: (Y', X', B, C, ANGLES) to (B, X, Y, C, 128)."""
    apart, step = size // pitch(size), STEP // pitch(size)
    reach = (CELLS - 1) * apart + 1
    # One axis at a time, so that the larger copy moves rows of four cells.
    rows = cells.unfold(1, reach, step)[..., ::apart].permute(2, 1, 3, 0, 5, 4).contiguous().flatten(-2)
    frames = rows.unfold(3, reach, step)[..., ::apart].permute(0, 1, 3, 2, 5, 4)
    return torch.mul(frames, _window(size, cells.device), out=cells.new_empty(frames.shape)).flatten(-2)


@cache
def _window(size: int, device: torch.device) -> Tensor:
    """(CELLS, CELLS × ANGLES)"""
    weights = cell_weights(size)
    return torch.outer(weights, weights).repeat_interleave(ANGLES, 1).to(device)
