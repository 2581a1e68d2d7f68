"""Grey values and hue of uint8 images (B, 3, H, W). LIRE's descriptors use several greys, and the choice matters."""

import torch
from torch import Tensor, nn

from figcls.features.descriptors.ops import look_up


def grey(images: Tensor) -> Tensor:
    """Luma in integers, ⌊(77R + 150G + 29B + 128) / 256⌋: uint8 (B, H, W). A grey image keeps its values."""
    red, green, blue = images.short().unbind(1)
    # The sum may pass int16's sign bit, which does no harm: only its upper byte is kept.
    return ((77 * red).add_(green, alpha=150).add_(blue, alpha=29).add_(128) >> 8).byte()


def luma(images: Tensor, order: tuple[int, int, int]) -> Tensor:
    """0.299·R + 0.587·G + 0.114·B, not rounded: float64 (B, H, W).

    The channels are added in `order`, without fused multiply-add, because the last bit decides later floors.
    """
    terms = (images[:, channel].double().mul_((0.299, 0.587, 0.114)[channel]) for channel in order)
    return next(terms).add_(next(terms)).add_(next(terms))


class LinearGrey(nn.Module):
    """Luminance in linear light, as Java's colour management gives it (grey 128 is 55): uint8 (B, H, W)."""

    light: Tensor

    def __init__(self) -> None:
        super().__init__()
        level = torch.arange(256, dtype=torch.float64) / 255
        linear = torch.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
        light = 255 * torch.tensor([[14574], [46992], [3971]]) * linear / 65536
        self.register_buffer("light", light, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        terms = (look_up(self.light[channel], images[:, channel]) for channel in range(3))
        return next(terms).add_(next(terms)).add_(next(terms)).add_(0.5).int().byte()


def value_and_chroma(images: Tensor) -> tuple[Tensor, Tensor]:
    """The largest channel, and its lead over the smallest: (B, 3, ...) -> two (B, ...)."""
    red, green, blue = images.unbind(1)
    value = red.maximum(green).maximum(blue)
    return value, value - red.minimum(green).minimum(blue)


def hue(colours: Tensor, bins: int) -> Tensor:
    """⌊bins · hue⌋, with the hue as a fraction of a turn from red, and 0 for greys: signed (B, 3, ...) -> (B, ...)."""
    red, green, blue = colours.unbind(1)
    value, chroma = value_and_chroma(colours)
    near_red = green - blue + 6 * chroma * (green < blue)
    near_green = 2 * chroma + blue - red
    near_blue = 4 * chroma + red - green
    sixths = torch.where(red == value, near_red, torch.where(green == value, near_green, near_blue))
    return bins * sixths // (6 * chroma).clamp(min=1)


class HueBins(nn.Module):
    """`hue` of every pixel, from a table: uint8 (B, H, W). Hue depends on R − G and B − G alone."""

    table: Tensor

    def __init__(self, bins: int) -> None:
        super().__init__()
        differences = torch.arange(-255, 256, dtype=torch.int32)
        red, blue = torch.meshgrid(differences, differences, indexing="ij")
        colours = torch.stack([red, torch.zeros_like(red), blue])[None]
        self.register_buffer("table", hue(colours, bins).flatten().byte(), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        red, green, blue = images.short().unbind(1)
        return look_up(self.table, (red - green + 255).int().mul_(511).add_(blue - green + 255))
