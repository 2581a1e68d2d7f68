"""The network that finds panels. Each cell of a grid over the figure votes for the box of the panel that it lies in."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

SIDE, CELLS = 384, 48
"""Of the square to which every figure is stretched, in pixels and in cells."""


def pixels(image: Image.Image) -> Tensor:
    """The detector's input, uint8 (3, SIDE, SIDE)."""
    small = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=2)
    return torch.from_numpy(np.array(small)).permute(2, 0, 1)


class Convolution(nn.Module):
    """With batch norm. Its weight is kept as a matrix, which is what the Muon optimiser takes."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.shape, self.stride, self.dilation = (outputs, size, size, inputs), stride, dilation
        self.padding = dilation * (size - 1) // 2
        self.weight = nn.Parameter(torch.empty(outputs, size * size * inputs))
        nn.init.normal_(self.weight, std=(size * size * inputs) ** -0.5)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return self.norm(F.conv2d(x, weight, None, self.stride, self.padding, self.dilation)).relu_()


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Detector(nn.Module):
    """Convolutions down to 12 × 12 cells, attention across the whole figure there, and convolutions up again."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            Convolution(3, 32, 6, 4), Convolution(32, 64, stride=2), Residual(Convolution(64, 64))
        )
        self.middle = nn.Sequential(
            Convolution(64, 128, stride=2),
            Residual(Convolution(128, 128)),
            Residual(Convolution(128, 128, dilation=2)),
        )
        self.coarse = nn.Sequential(Convolution(128, 192, stride=2), Residual(Convolution(192, 192)))
        self.position = nn.Parameter(torch.empty(1, (CELLS // 4) ** 2, 192))
        nn.init.normal_(self.position, std=0.2)
        self.attention = nn.Sequential(
            *(nn.TransformerEncoderLayer(192, 6, 384, 0, batch_first=True, norm_first=True) for _ in range(3))
        )
        self.from_coarse = Convolution(192, 128, 1)
        self.up_middle = nn.Sequential(
            Residual(Convolution(128, 128, dilation=3)), Residual(Convolution(128, 128)), Convolution(128, 64, 1)
        )
        self.up_fine = Convolution(64, 64)
        self.head = nn.Conv2d(64, 5, 1)
        nn.init.constant_(self.head.get_parameter("bias")[1:], 2)

    def forward(self, images: Tensor) -> Tensor:
        """uint8 (B, 3, SIDE, SIDE) -> (B, 5, CELLS, CELLS): the logit of lying in a panel, and four for `reaches`."""
        fine = self.fine((1 - images / 255).contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        tokens = self.attention(coarse.flatten(2).mT + self.position)
        coarse = self.from_coarse(tokens.mT.reshape_as(coarse))
        middle = self.up_middle(middle + F.interpolate(coarse, scale_factor=2.0))
        return self.head(self.up_fine(fine + F.interpolate(middle, scale_factor=2.0))).float()


def centres(device: torch.device) -> Tensor:
    """The cells' x and y as shares of the side, (2, CELLS, CELLS)."""
    steps = (torch.arange(CELLS, device=device) + 0.5) / CELLS
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))


def reaches(outputs: Tensor) -> Tensor:
    """How far each cell's panel reaches to the left, up, to the right and down, as a share of the side."""
    return outputs[:, 1:].clamp(max=5).exp() / CELLS
