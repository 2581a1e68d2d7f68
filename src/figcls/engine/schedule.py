"""When batches are loaded: ahead of the extractors, so that neither waits for the other."""

import math
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader

from figcls.engine.batches import Batch
from figcls.runtime.threads import CORES, FILE_THREADS, in_threads

INPUTS = {"cpu": 4, "cuda": 128}
"""Figures in one call of an extractor. On a CPU, few keep a network's activations in the processor's cache."""
FIGURES = {"cpu": 64 * min(CORES, 4), "cuda": 128}
"""Figures in a batch."""
FED_BY_PROCESSES = {"cuda"}
FULL_SIZE_FIGURES = 16
"""The same, where they are kept at their own size."""
SHARED_MEMORY = 2**28
"""Bytes that each decoding process may need for the batches that it has ready. Containers often have too few."""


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
    in_processes: bool
    """For a GPU, whose one driving thread would have to fight decoding threads for the interpreter's lock."""

    def __len__(self) -> int:
        return len(self.shares)

    def __iter__(self) -> Iterator[Batch]:
        # Forking is safe on Linux alone.
        room = (
            shutil.disk_usage("/dev/shm").free // SHARED_MEMORY if self.in_processes and sys.platform == "linux" else 0
        )
        if min(len(self), room) < 2:
            load = partial(self.load, threads=FILE_THREADS)
            return in_threads(load, self.shares, threads=1, ahead=1) if len(self) > 1 else map(load, self.shares)
        ranks = max(1, torch.cuda.device_count()) if torch.distributed.is_initialized() else 1
        shares: Any = self.shares
        loader = DataLoader(
            shares,
            batch_size=None,
            collate_fn=partial(self.load, threads=1),
            num_workers=min(len(self), room, max(1, CORES // ranks - 2)),
            multiprocessing_context="fork",
            pin_memory=torch.cuda.is_available(),
            generator=torch.Generator(),  # or it would draw from the one that seeds training
        )
        return iter(loader)
