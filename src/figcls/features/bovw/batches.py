"""How the work on a batch of images is laid on a device."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor

GPU_PIXELS = 2**21
MOST_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_pieces(fill: Callable[[Tensor, Tensor], None], images: Tensor, result: Tensor) -> Tensor:
    """`fill(images, result)` in pieces: single images on a CPU, where they fit its cache, and many at once on a GPU."""
    count = max(1, GPU_PIXELS // (images.shape[2] * images.shape[3])) if images.is_cuda else 1
    pieces = [slice(start, start + count) for start in range(0, len(images), count)]

    @torch.inference_mode(result.is_inference())  # a new thread does not inherit the mode
    def run(piece: slice) -> None:
        fill(images[piece], result[piece])

    list(side_by_side(run, pieces, images.device))
    return result


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item], device: torch.device) -> Iterator[Result]:
    """`map(function, items)`. On a CPU, an item to a thread scales better than splitting each small operation."""
    cores = torch.get_num_threads()
    threads = min(cores, len(items), MOST_THREADS) if device.type == "cpu" else 1
    if threads <= 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


@contextmanager
def products(precision: str, device: torch.device) -> Iterator[None]:
    """Compute a GPU's float32 matrix products in "ieee" or "tf32", whatever the program has chosen for its networks."""
    if device.type != "cuda":
        yield
        return
    before = torch.backends.cuda.matmul.fp32_precision
    torch.backends.cuda.matmul.fp32_precision = precision
    try:
        yield
    finally:
        torch.backends.cuda.matmul.fp32_precision = before
