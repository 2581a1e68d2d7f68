"""LBF, LIRE's basic features, with the paper's flag for a chromatic image."""

import torch
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import HueBins, grey, value_and_chroma
from figcls.features.descriptors.ops import histogram, shares, shrink, take_columns

SIDE = 1024
BAND = 128
"""This many rows stay in the processor's cache, and their sum fits int16."""
HUES = 20
FAINT_CHROMA = 8
"""Compression noise gives a grey image this much chroma. One pixel in a thousand must have more."""


class BasicFeatures(Descriptor):
    """Brightness, clipping, contrast, hue count, saturation, complexity, skew, energy, chromatic: (B, 9)."""

    length = 9

    def __init__(self) -> None:
        super().__init__()
        self.hue = HueBins(HUES)

    def describe(self, images: Tensor) -> Tensor:
        complexity = _complexity(grey(images))
        images = shrink(images, SIDE)
        pixels = images[0, 0].numel()

        # The grey value is ⌊(R + G + B) / 3⌋, so three neighbouring sums make one bin.
        counts = histogram(images.sum(1, dtype=torch.int16), 3 * 256).view(-1, 256, 3).sum(2)
        share = shares(counts)
        levels = torch.arange(256, device=images.device)
        mean = (share * levels).sum(1)
        centred = levels - mean[:, None]
        deviation = ((counts * centred**2).sum(1) / max(pixels - 1, 1)).sqrt()
        skew = ((share * centred**3).sum(1) / deviation**3).nan_to_num(0)
        energy = share.square().sum(1)

        corners = torch.cat([images[:, :, 0, 0], images[:, :, -1, -1]], dim=1)
        framed = (corners == 0).all(1) | (corners == 255).all(1)
        clipping = (~framed * (counts[:, 255] + counts[:, 0] // 2)).double() / pixels

        value, chroma = value_and_chroma(images)
        chroma_by_value = histogram(value, 256, chroma)
        saturation = (chroma_by_value.double() / levels.clamp(min=1)).sum(1) / pixels
        chromatic = 1000 * (chroma > FAINT_CHROMA).flatten(1).sum(1, dtype=torch.int32).long() > pixels
        # The clamp keeps 5 · chroma within a byte.
        vivid = (value >= 39) & (value <= 242) & (5 * chroma.clamp(max=51) >= value)
        hues = histogram(self.hue(images), HUES, vivid)
        hue_count = (hues > hues.amax(1, keepdim=True) // 20).sum(1).double() / HUES

        features = [mean / 255, clipping, deviation / 128, hue_count, saturation, complexity, skew, energy, chromatic]
        return torch.stack(features, dim=1)


def _complexity(grey: Tensor) -> Tensor:
    """The clamped Laplacian of the image resampled to 1024×1024, as a share of its greatest sum: (B, H, W) -> (B,)."""
    height, width = grey.shape[1:]
    centres = 2 * torch.arange(SIDE, device=grey.device) + 1
    rows = centres * height // (2 * SIDE)
    wide = take_columns(grey.short(), centres * width // (2 * SIDE))
    triples = (wide[:, :, :-2] + wide[:, :, 1:-1]).add_(wide[:, :, 2:])
    middles = 9 * wide[:, :, 1:-1]

    total = rows.new_zeros(len(grey))
    for top in range(0, SIDE - 2, BAND):
        band = rows[top : top + BAND + 2]
        across = triples.index_select(1, band)
        laplacian = (across[:, :-2] + across[:, 1:-1]).add_(across[:, 2:]).sub_(middles.index_select(1, band[1:-1]))
        total += laplacian.clamp_(0, 255).sum(1, dtype=torch.int16).sum(1)
    complexity = total.double() / 2**28
    return complexity.masked_fill(complexity < 0.01, 1)  # as in LIRE
