"""Fuzzy sets, and the 24-colour palette that CEDD and FCTH share."""

from collections.abc import Sequence

import torch
from torch import Tensor

from figcls.features.descriptors.colour import hue, value_and_chroma
from figcls.features.descriptors.ops import block_sums, nearest_level, shares

# The ramps between neighbouring sets. The hues are red, orange, yellow, green, cyan, blue, magenta and red again.
HUES = ((5, 10), (35, 50), (70, 85), (150, 165), (195, 205), (265, 280), (315, 330))
SATURATIONS = ((10, 75),)
VALUES = ((10, 75), (180, 220))
SHADES = ((68, 188),)


def memberships(values: Tensor, ramps: Sequence[tuple[float, float]]) -> Tensor:
    """Trapezoid sets that hand over to each other along `ramps`: (...) -> float64 (len(ramps) + 1, ...)."""
    values = values.double()
    sets = values.new_ones(len(ramps) + 1, *values.shape)
    for index, (start, end) in enumerate(ramps):
        sets[index + 1] = ((values - start) / (end - start)).clamp_(0, 1)
        sets[index] -= sets[index + 1]
    return sets


def palette(colours: Tensor) -> Tensor:
    """Integer colours (B, 3, N) -> their memberships (24, B, N), which need not sum to 1.

    The order is white, grey, black, and then light, normal and dark for each of the seven hues.
    """
    red, green, blue = colours.unbind(1)
    value, chroma = value_and_chroma(colours)
    saturation = 255 * chroma // value.clamp(min=1)
    # LIRE's angle is one degree short, except from red to yellow.
    angle = hue(colours, 360) - ((red != value) | (green < blue)).int()

    hues = memberships(angle, HUES)
    pale, vivid = memberships(saturation, SATURATIONS)
    low, middle, high = memberships(value, VALUES)

    def rule(saturation_set: Tensor, value_set: Tensor) -> Tensor:
        return hues.minimum(saturation_set.minimum(value_set))

    neutral = [rule(pale, high).sum(0), rule(pale, middle).sum(0), (rule(pale, low) + rule(vivid, low)).sum(0)]
    coloured = rule(vivid, middle) + rule(vivid, high)
    coloured[0] += coloured[7]

    weak, strong = memberships(saturation, SHADES)
    dark, bright = memberships(value, SHADES)
    shades = torch.stack([weak.minimum(bright), strong.minimum(bright), weak.minimum(dark) + strong.minimum(dark)])
    return torch.cat([torch.stack(neutral), (coloured[:7, None] * shades).flatten(0, 1)])


def texture_by_colour(images: Tensor, block: tuple[int, int], textures: Tensor, levels: Tensor) -> Tensor:
    """The quantised joint histogram of the blocks' texture classes and mean colours: (B, T, 24) in 0..7.

    Blocks of the size `block` tile `images`. `textures` (B, T, rows, columns) holds their memberships of the
    classes, and `levels` (T, 8) each class's quantisation levels in millionths.
    """
    height, width = block
    colours = (block_sums(images, height, width) // (height * width)).int().flatten(2)
    joint = textures.flatten(2).double() @ palette(colours).permute(1, 2, 0)
    return nearest_level(1e6 * shares(joint.flatten(1)).view_as(joint), levels[:, None])
