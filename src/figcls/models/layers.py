"""PReLU and local response normalisation, equal to torch's but several times faster on channels-last batches.

On a CPU, torch's own versions are a large part of a GoogLeNet step. These give their gradients in closed form, in a
few vectorised passes.
"""

from typing import Any

import torch
from torch import Tensor, nn

ALPHA = 1e-4
"""The strength of local response normalisation."""


class PReLU(nn.PReLU):
    """`nn.PReLU` with one slope a channel (He et al. 2015): (B, C, ...) -> the same."""

    def forward(self, inputs: Tensor) -> Tensor:
        return _PReLU.apply(inputs, self.weight.to(inputs.dtype))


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
