"""How the work on a batch of images is laid on a device."""

from collections.abc import Callable

import torch
from torch import Tensor

from figcls.runtime.cores import side_by_side, threads_for

GPU_PIXELS = 2**21


def in_pieces(fill: Callable[[Tensor, Tensor], None], images: Tensor, result: Tensor) -> Tensor:
    """`fill(images, result)` in pieces: single images on a CPU, where they fit its cache, and many at once on a GPU."""
    count = max(1, GPU_PIXELS // (images.shape[2] * images.shape[3])) if images.is_cuda else 1
    pieces = [slice(start, start + count) for start in range(0, len(images), count)]

    @torch.inference_mode(result.is_inference())  # a new thread does not inherit the mode
    def run(piece: slice) -> None:
        fill(images[piece], result[piece])

    list(side_by_side(run, pieces, threads_for(images.device)))
    return result
