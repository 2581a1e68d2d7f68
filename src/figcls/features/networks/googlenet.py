"""The 2014 GoogLeNet (Szegedy et al. 2015), with the paper's PReLU and Xavier weights, to be trained from scratch."""

from collections.abc import Callable
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from figcls.data.images.views import View
from figcls.features.networks.base import Network, Precision
from figcls.features.networks.layers import Convolution, LocalResponseNorm, PReLU

INCEPTIONS = {
    # inputs, 1×1, 3×3 reduce, 3×3, 5×5 reduce, 5×5, pool projection
    "3a": (192, 64, 96, 128, 16, 32, 32),
    "3b": (256, 128, 128, 192, 32, 96, 64),
    "4a": (480, 192, 96, 208, 16, 48, 64),
    "4b": (512, 160, 112, 224, 24, 64, 64),
    "4c": (512, 128, 128, 256, 24, 64, 64),
    "4d": (512, 112, 144, 288, 32, 64, 64),
    "4e": (528, 256, 160, 320, 32, 128, 128),
    "5a": (832, 256, 160, 320, 32, 128, 128),
    "5b": (832, 384, 192, 384, 48, 128, 128),
}
SMALLEST = 64
"""The size at which the auxiliary heads still have their 4 × 4 cells."""

Activation = Callable[[int], nn.Module]
"""Makes the activation for a number of channels."""
ACTIVATIONS: dict[str, Activation] = {"prelu": PReLU, "relu": lambda channels: nn.ReLU(inplace=True)}
INITS: dict[str, Callable[[Tensor], Tensor]] = {
    # Caffe's Xavier counts a unit's inputs alone: the variance is 1 / fan-in.
    "xavier": lambda weight: nn.init.kaiming_uniform_(weight, nonlinearity="linear"),
    "gaussian": lambda weight: nn.init.normal_(weight, std=0.01),
}


class GoogLeNet(Network):
    """An untrained GoogLeNet: uint8 (B, 3, H, W) -> its 1,024 pooled activations and `outputs` logits.

    As in Caffe, pixels are centred but keep their range of 255, which the normalisation layers' constants assume.
    """

    network: "Layers"

    def __init__(
        self,
        outputs: int,
        size: Annotated[int, Field(ge=SMALLEST)] = 224,
        activation: Literal["prelu", "relu"] = "prelu",
        init: Literal["xavier", "gaussian"] = "xavier",
        precision: Precision = "auto",
    ) -> None:
        layers = Layers(outputs, ACTIVATIONS[activation])
        for layer in layers.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                INITS[init](layer.weight)
                nn.init.constant_(layer.bias, 0.2)  # as in Caffe: units start on their rising side
        layers.to(memory_format=torch.channels_last)
        super().__init__(layers, View(size), [0.5] * 3, [1 / 255] * 3, (1024, outputs), precision)

    def activations(self, inputs: Tensor) -> tuple[Tensor, ...]:
        pooled = self.network.features(inputs)[-1]
        return pooled, self.network.head(pooled)


class Layers(nn.Module):
    """(B, 3, H, W) -> logits (B, outputs). In training it gives those of the two auxiliary heads after them."""

    def __init__(self, outputs: int, activation: Activation) -> None:
        super().__init__()

        def inceptions(*names: str) -> list[nn.Module]:
            return [Inception(INCEPTIONS[name], activation) for name in names]

        def halve() -> nn.Module:
            return nn.MaxPool2d(3, stride=2, ceil_mode=True)

        self.stem = nn.Sequential(
            nn.Sequential(nn.Conv2d(3, 64, 7, stride=2, padding=3), activation(64)),
            halve(),
            LocalResponseNorm(),
            _convolution(64, 64, 1, activation),
            _convolution(64, 192, 3, activation),
            LocalResponseNorm(),
            halve(),
        )
        self.lower = nn.Sequential(*inceptions("3a", "3b"), halve(), *inceptions("4a"))
        self.middle = nn.Sequential(*inceptions("4b", "4c", "4d"))
        self.upper = nn.Sequential(*inceptions("4e"), halve(), *inceptions("5a", "5b"))
        self.head = nn.Sequential(nn.Dropout(0.4), nn.Linear(1024, outputs))
        self.lower_head = AuxiliaryHead(512, outputs, activation)
        self.middle_head = AuxiliaryHead(528, outputs, activation)

    def features(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The maps after inceptions 4a and 4d, and the mean of the last one (B, 1024)."""
        lower = self.lower(self.stem(inputs))
        middle = self.middle(lower)
        return lower, middle, nn.functional.adaptive_avg_pool2d(self.upper(middle), 1).flatten(1)

    def forward(self, inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        lower, middle, pooled = self.features(inputs)
        logits = self.head(pooled)
        return (logits, self.lower_head(lower), self.middle_head(middle)) if self.training else logits


class Inception(nn.Module):
    """Four branches side by side. The three 1×1 convolutions that read the input are computed as one."""

    def __init__(self, widths: tuple[int, ...], activation: Activation) -> None:
        super().__init__()
        inputs, ones, before_threes, threes, before_fives, fives, projected = widths
        self.widths = [ones, before_threes, before_fives]
        self.ones = _convolution(inputs, sum(self.widths), 1, activation)
        self.threes = _convolution(before_threes, threes, 3, activation)
        self.fives = _convolution(before_fives, fives, 5, activation)
        self.pool = nn.Sequential(nn.MaxPool2d(3, stride=1, padding=1), _convolution(inputs, projected, 1, activation))

    def forward(self, inputs: Tensor) -> Tensor:
        ones, before_threes, before_fives = self.ones(inputs).split(self.widths, dim=1)
        return torch.cat([ones, self.threes(before_threes), self.fives(before_fives), self.pool(inputs)], dim=1)


class AuxiliaryHead(nn.Sequential):
    """A classifier on an inner map, which brings gradient to the lower layers: (B, C, H, W) -> (B, outputs)."""

    def __init__(self, inputs: int, outputs: int, activation: Activation) -> None:
        super().__init__(
            _convolution(inputs, 128, 1, activation),
            nn.Flatten(),
            nn.Linear(128 * 4 * 4, 1024),
            activation(1024),
            nn.Dropout(0.7),
            nn.Linear(1024, outputs),
        )

    def forward(self, inputs: Tensor) -> Tensor:
        # Windows that leave 4 × 4 cells at any size. At 224 px they are the original's, 5 wide and 3 apart.
        strides = [side // 4 for side in inputs.shape[2:]]
        windows = [side - 3 * (side // 4) for side in inputs.shape[2:]]
        return super().forward(nn.functional.avg_pool2d(inputs, windows, strides))


def _convolution(inputs: int, outputs: int, window: int, activation: Activation) -> nn.Module:
    return nn.Sequential(Convolution(inputs, outputs, window), activation(outputs))
