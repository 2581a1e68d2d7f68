"""When batches are loaded: ahead of the extractors, so that neither waits for the other."""

import math
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.utils.data import DataLoader

from figcls.engine import batch_size
from figcls.engine.batches import Batch, Need
from figcls.runtime.threads import CORES, FILE_THREADS, in_threads

INPUTS = {"cpu": 4, "cuda": 128}
"""The most figures in one call of an extractor. On a CPU, few keep a network's activations in the processor's cache."""
FIGURES = {"cpu": 64 * min(CORES, 4), "cuda": 128}
"""The most figures in a batch."""
FULL_SIZE_FIGURES = 16
"""The same, where they are kept at their own size."""
BATCH_BYTES = 2**27
"""A batch of large images has so few that their pixels take no more."""
FED_BY_PROCESSES = {"cuda"}
MOST_PROCESSES = 16
"""More would decode faster than the one thread that drives a GPU can take the batches."""
PREFETCHED = 2
"""Batches that each process keeps ready."""


class Sizes(NamedTuple):
    figures: int
    """In a batch. It does not depend on the card, since all ranks must share out the rows alike."""
    inputs: int
    """In one call of an extractor."""
    nbytes: int | None
    """Of a batch's pixels. None if figures are kept at their own size, which is not known beforehand."""


def choose_sizes(device: torch.device, needs: Iterable[Need]) -> Sizes:
    views = {need.view for need in needs if need.reads == "image"}
    pixels = [view.size**2 for view in views if view.size]
    a_figure, chosen, full_size = max(1, 3 * sum(pixels)), batch_size.chosen_by_user(), len(pixels) < len(views)
    figures = max(1, min(FULL_SIZE_FIGURES if full_size else FIGURES[device.type], BATCH_BYTES // a_figure))
    inputs = INPUTS[device.type]
    if chosen:
        inputs, figures = chosen, figures if full_size else max(1, figures // chosen) * chosen
    elif device.type == "cuda":
        inputs = min(inputs, batch_size.fitting_the_card(device, max(pixels, default=0)))
    return Sizes(figures, inputs, None if full_size else figures * a_figure)


def count_processes(nbytes: int) -> int:
    """How many may decode batches of this size. They pass them through shared memory, which is often small."""
    ranks = max(1, torch.cuda.device_count()) if torch.distributed.is_initialized() else 1
    # A quarter is left for others, and each process has one more batch in its hands.
    room = _free_shared_memory() * 3 // 4 // (ranks * (PREFETCHED + 1) * nbytes)
    return min(room, MOST_PROCESSES, max(1, CORES // ranks - 2)) if room > 1 else 0


def _free_shared_memory() -> int:
    """It counts as none except on Linux, since forking is safe nowhere else."""
    with suppress(OSError):
        return shutil.disk_usage("/dev/shm").free if sys.platform == "linux" else 0
    return 0


def share_out(count: int, size: int, rank: int = 0, ranks: int = 1) -> list[range]:
    """One rank's rows for each batch. All ranks get equally many batches, so some may be empty."""
    size = min(size, math.ceil(count / ranks)) or 1
    return [
        range(start + rank * size, min(count, start + (rank + 1) * size)) for start in range(0, count, size * ranks)
    ]


@dataclass
class Batches:
    """An iterable that a Lightning `Trainer` takes as a data loader."""

    load: Callable[..., Batch]
    shares: Sequence[range]
    processes: int
    """That decode for a GPU, whose one driving thread would have to fight threads for the interpreter's lock."""

    def __len__(self) -> int:
        return len(self.shares)

    def __iter__(self) -> Iterator[Batch]:
        if not self.processes or len(self) < 2:
            load = partial(self.load, threads=FILE_THREADS)
            return in_threads(load, self.shares, threads=1, ahead=1) if len(self) > 1 else map(load, self.shares)
        shares: Any = self.shares
        loader = DataLoader(
            shares,
            batch_size=None,
            collate_fn=partial(self.load, threads=1),
            num_workers=min(len(self), self.processes),
            prefetch_factor=PREFETCHED,
            multiprocessing_context="fork",
            pin_memory=torch.cuda.is_available(),
            generator=torch.Generator(),  # or it would draw from the one that seeds training
        )
        return iter(loader)
