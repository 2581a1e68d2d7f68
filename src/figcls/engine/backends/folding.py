"""An inference copy of a timm ResNet that makes fewer passes over its activations."""

import copy
from functools import cache
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

PLAIN_BLOCK = (nn.Conv2d, nn.ReLU, nn.Identity, nn.Sequential)
"""All that a residual block without attention or anti-aliasing holds, once it is folded."""


def folded(resnet: nn.Module) -> nn.Module:
    """Batch norms become part of their convolutions, and plain residual blocks become `FusedBlock`s.

    In timm's ResNet, a batch norm that is declared right after a convolution is also applied right after it.
    """
    shared = {id(tensor): tensor for tensor in (*resnet.parameters(), *resnet.buffers())}
    result = copy.deepcopy(resnet, shared)  # copies the modules, not their weights
    for parent in list(result.modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                setattr(parent, first, fuse_conv_bn_eval(conv, norm))
                setattr(parent, second, nn.Identity())
    if torch.backends.cpu.get_cpu_capability().startswith("AVX") and _can_fuse():
        for stage in (result.get_submodule(f"layer{number}") for number in range(1, 5)):
            for name, block in list(stage.named_children()):
                if all(type(part) in PLAIN_BLOCK for part in block.children()):
                    setattr(stage, name, FusedBlock(block))
    return result


@cache
def _can_fuse() -> bool:
    """The operators are private to torch, so one block is tried. Without them, the network is only folded."""
    conv, x = nn.Conv2d(2, 2, 1, device="meta").to_empty(device="cpu").requires_grad_(False), torch.ones(1, 2, 2, 2)
    for tensor in conv.parameters():
        tensor.fill_(1)
    block = nn.ModuleList([conv, copy.deepcopy(conv)])
    block.downsample = None  # type: ignore[assignment]
    try:
        return bool((FusedBlock(block)(x) == 8).all())
    except (AttributeError, RuntimeError, TypeError):
        return False


class FusedBlock(nn.Module):
    """A residual block whose ReLUs and addition happen inside its convolutions, in float32 on an x86 CPU.

    These are the oneDNN operators that `torch.compile` would choose, without its minute of compiling.
    """

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.block = block
        self.convolutions = [part for part in block.children() if isinstance(part, nn.Conv2d)]
        self.packed: dict[nn.Conv2d, Tensor] = {}

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu or torch.is_autocast_enabled("cpu"):
            return self.block(x)
        shortcut = x if self.block.downsample is None else self.block.downsample(x)
        *first, last = self.convolutions
        for conv in first:
            x = torch.ops.mkldnn._convolution_pointwise(x, *self._arguments(conv, x), "relu", [], "")
        add: tuple[Any, ...] = "add", 1.0, "relu", [], ""
        return torch.ops.mkldnn._convolution_pointwise_.binary(shortcut, x, *self._arguments(last, x), *add)

    def _arguments(self, conv: nn.Conv2d, x: Tensor) -> tuple[Any, ...]:
        geometry = conv.padding, conv.stride, conv.dilation, conv.groups
        if conv not in self.packed:
            self.packed[conv] = torch.ops.mkldnn._reorder_convolution_weight(conv.weight.detach(), *geometry, x.shape)
        return self.packed[conv], conv.bias, *geometry
