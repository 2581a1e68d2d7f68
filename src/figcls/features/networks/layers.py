"""GoogLeNet's layers: equal to torch's, but faster to train on channels-last batches on a CPU.

Each gives its gradient in closed form, in a few vectorised passes.
"""

from typing import Any

import torch
from torch import Tensor, nn

ALPHA = 1e-4
"""The strength of local response normalisation."""
PATCH_VALUES = 2**21
"""About how many values of image patches a convolution's gradient unfolds at a time, so that they stay in the cache."""


class Convolution(nn.Conv2d):
    """`nn.Conv2d` with an odd window, which keeps the size of its maps: (B, C, H, W) -> (B, outputs, H, W)."""

    def __init__(self, inputs: int, outputs: int, window: int) -> None:
        super().__init__(inputs, outputs, window, padding=window // 2)

    def forward(self, inputs: Tensor) -> Tensor:
        # With AVX2, torch finds the filters' gradient at two thirds of the speed of a matrix product.
        slow = inputs.is_cpu and torch.backends.cpu.get_cpu_capability() == "AVX2"
        if slow and not torch.is_autocast_enabled("cpu"):
            return _Convolution.apply(inputs, self.weight, self.bias)
        return super().forward(inputs)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, filters)
        return nn.functional.conv2d(inputs, filters, bias, padding=filters.shape[-1] // 2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs, filters = ctx.saved_tensors
        window = filters.shape[-1]
        to_inputs = nn.functional.conv_transpose2d(gradient, filters, padding=window // 2)
        padded = nn.functional.pad(inputs, [window // 2] * 4) if window > 1 else inputs
        patches = padded.unfold(2, window, 1).unfold(3, window, 1).permute(0, 2, 3, 4, 5, 1)  # (B, H, W, k, k, C)
        gradient = gradient.permute(0, 2, 3, 1)  # (B, H, W, outputs)
        to_filters = filters.new_zeros(len(filters), filters[0].numel())
        images = max(1, PATCH_VALUES // patches[0].numel())
        for some_gradient, some_patches in zip(gradient.split(images), patches.split(images), strict=True):
            to_filters.addmm_(some_gradient.flatten(0, 2).T, some_patches.reshape(-1, to_filters.shape[1]))
        return to_inputs, to_filters.view(len(filters), window, window, -1).permute(0, 3, 1, 2), gradient.sum((0, 1, 2))


class PReLU(nn.PReLU):
    """`nn.PReLU` with one slope a channel (He et al. 2015): (B, C, ...) -> the same."""

    def forward(self, inputs: Tensor) -> Tensor:
        return (_PReLU.apply if inputs.is_cpu else nn.functional.prelu)(inputs, self.weight.to(inputs.dtype))


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, slopes: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, slopes)
        return nn.functional.prelu(inputs, slopes)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        inputs, slopes = ctx.saved_tensors
        inputs, gradient = inputs.movedim(1, -1), gradient.movedim(1, -1)
        above = torch.ops.aten.threshold_backward(gradient, inputs, 0)  # the gradient where inputs > 0, else 0
        below = gradient - above
        return above.addcmul_(below, slopes).movedim(-1, 1), below.mul_(inputs).flatten(0, -2).sum(0)


class LocalResponseNorm(nn.Module):
    """`nn.LocalResponseNorm(5)`: x / (1 + α · mean of x² over 5 neighbouring channels)^¾ (Krizhevsky et al. 2012)."""

    def forward(self, inputs: Tensor) -> Tensor:
        return _LocalResponseNorm.apply(inputs)


class _LocalResponseNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor) -> Tensor:
        base = _window_sum(inputs * inputs).mul_(ALPHA / 5).add_(1)
        scale = base.sqrt().mul_(base).rsqrt_()  # base^-¾, at a fifth of the cost of `pow`
        outputs = inputs * scale
        ctx.save_for_backward(inputs, outputs, base, scale)
        return outputs

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        inputs, outputs, base, scale = ctx.saved_tensors
        neighbours = _window_sum((gradient * outputs).div_(base))
        return neighbours.mul_(inputs).mul_(-2 * 0.75 * ALPHA / 5).addcmul_(gradient, scale)


def _window_sum(values: Tensor) -> Tensor:
    """Each channel plus the two on either side of it: (B, C, H, W) -> the same."""
    total = values.clone()
    for shift in (1, 2):
        total[:, shift:].add_(values[:, :-shift])
        total[:, :-shift].add_(values[:, shift:])
    return total
