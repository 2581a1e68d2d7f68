"""What all neural extractors share: input scaling, precision and the two outputs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import torch
from torch import Tensor, nn

from figcls.data.images.views import View
from figcls.features.base import Extractor
from figcls.runtime.devices import exact_float32, has_bfloat16

Precision = Literal["auto", "float32", "bfloat16", "int8"]
"""The least that a network may compute in. bfloat16 is used only where the hardware has it, and int8 only on a CPU."""
STEADY_IN_INT8 = ("vit_small_patch14_dinov2", "vit_base_patch16_siglip_224")
BEARING_INT8 = (*STEADY_IN_INT8, "resnet50")
"""Those for which `auto` means int8, since its effect on their answers has been measured."""


def cpu_precision(precision: Precision, name: str) -> Precision:
    """What the engine computes the network `name` in on this CPU. On ARM, int8 is untested."""
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if is_x86 and (precision == "int8" or (precision == "auto" and name.partition(".")[0] in BEARING_INT8)):
        return "int8"
    return "bfloat16" if precision != "float32" and has_bfloat16(torch.device("cpu")) else "float32"


class Network(Extractor):
    """A network as an extractor: uint8 (B, 3, H, W) -> (B, pooled + logits), both from one pass.

    `pooled` is the input of the last layer (DeCAF) and `logits` is its output. Subclasses give `activations`.
    """

    view: View
    mean: Tensor
    std: Tensor

    def __init__(
        self,
        network: nn.Module,
        view: View,
        mean: Sequence[float],
        std: Sequence[float],
        widths: tuple[int, int],
        precision: Precision = "auto",
    ) -> None:
        """`mean` and `std` are per channel, for pixels in 0..1. `widths` are those of `pooled` and `logits`."""
        super().__init__()
        self.network = network
        self.view = view
        self.widths = widths
        self.precision = precision
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1), persistent=False)

    def parts(self) -> dict[str, slice]:
        pooled, logits = self.widths
        return {"pooled": slice(0, pooled), "logits": slice(pooled, pooled + logits)}

    def arithmetic(self, device: torch.device) -> torch.dtype:
        return torch.bfloat16 if self.precision != "float32" and has_bfloat16(device) else torch.float32

    @contextmanager
    def computing(self, device: torch.device) -> Iterator[None]:
        """Compute the block in this network's precision."""
        reduced = self.arithmetic(device) == torch.bfloat16
        with (
            torch.autocast("cuda" if device.type == "cuda" else "cpu", torch.bfloat16, enabled=reduced),
            exact_float32(device),
        ):
            yield

    def normalise(self, images: Tensor) -> Tensor:
        """Pixels in 0..255 to the network's input, channels last."""
        return ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)

    def activations(self, inputs: Tensor) -> tuple[Tensor, ...]:
        """`pooled` and `logits` of normalised inputs."""
        raise NotImplementedError

    @torch.no_grad()
    def forward(self, images: Tensor) -> Tensor:
        with self.computing(images.device):
            return torch.cat([part.float() for part in self.activations(self.normalise(images))], dim=1)
