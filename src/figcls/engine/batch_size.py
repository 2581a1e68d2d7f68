"""How many figures are handled at once, and what happens if a GPU cannot hold so many."""

import os
from collections.abc import Callable
from typing import TypeVar

import torch

from figcls.errors import FigclsError
from figcls.runtime.console import log

SETTING = "FIGCLS_BATCH_SIZE"
GPU_BYTES_A_PIXEL = 1024
"""A generous guess at an extractor's working memory. `Halving` steps in where it is too low."""

Result = TypeVar("Result")


def chosen_by_user() -> int | None:
    """The most figures in one call of an extractor, if the environment says."""
    if not (text := os.environ.get(SETTING, "").strip()):
        return None
    if not text.isdecimal() or not int(text):
        raise FigclsError(f"{SETTING} must be a whole number above 0, not {text!r}.")
    return int(text)


def fitting_the_card(device: torch.device, pixels: int) -> int:
    """The largest power of two of images, of so many pixels each, that should fit into half of a GPU's memory."""
    room = torch.cuda.get_device_properties(device).total_memory // 2
    return 2 ** max(0, (room // (GPU_BYTES_A_PIXEL * max(1, pixels))).bit_length() - 1)


class Halving:
    """Computes a batch whole until the GPU runs out of memory, and from then on in pieces that fit."""

    def __init__(self) -> None:
        self.most: int | None = None

    def run(self, compute: Callable[[slice], Result], count: int) -> list[Result]:
        """The results of `compute` for consecutive pieces of `count` items."""
        results, start = [], 0
        while start < count:
            size = min(count - start, self.most or count)
            try:  # the next try comes after this block, since the error keeps the failed call's tensors alive
                results.append(compute(slice(start, start + size)))
                start += size
            except torch.OutOfMemoryError as error:
                if size == 1:
                    raise FigclsError(
                        "The GPU has not enough free memory for one figure. Stop other programs that use it, or use "
                        "the CPU with --device cpu or trainer.accelerator=cpu."
                    ) from error
                self.most = size // 2
                log.info(
                    f"The GPU ran out of memory on {size} figures. Trying {self.most}, as with {SETTING}={self.most}."
                )
        return results
