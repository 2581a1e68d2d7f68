"""Who does the tasks of a long job: this machine's threads, or the workers of a cluster."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from figcls.runtime.threads import CORES, MOST_THREADS, Item, Result, in_threads


class Workers(Protocol):
    def map(self, function: Callable[[Item], Result], items: Iterable[Item], batch: int = 1) -> Iterator[Result]:
        """The results in any order. `batch` says how many items are worth one message to another machine."""


class Allowance(threading.local):
    """What the task in this thread may use."""

    cores: int = min(CORES, MOST_THREADS)
    tasks: int = 1
    """On a cluster's worker, how many it does at a time."""
    folder: Path | None = None
    """There too, a folder that only this worker uses, for its temporary files and its cache."""


allowance = Allowance()


@dataclass(frozen=True)
class Threads:
    """This machine, whose results come in order. A task may use one in turn, and gets the cores that others leave."""

    with_torch: bool = False

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], batch: int = 1) -> Iterator[Result]:
        items = iter(items)
        first = list(islice(items, allowance.cores))
        if len(first) < 2:
            return map(function, chain(first, items))
        task = partial(_with_cores, allowance.cores // len(first), function)
        if not self.with_torch:
            return in_threads(task, chain(first, items), len(first))
        from figcls.runtime.cores import side_by_side

        return side_by_side(task, chain(first, items), len(first))


def _with_cores(cores: int, function: Callable[[Item], Result], item: Item) -> Result:
    before, allowance.cores = allowance.cores, cores
    try:
        return function(item)
    finally:
        allowance.cores = before


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Consecutive lists of `size` items. The last may be shorter."""
    items = iter(items)
    while some := list(islice(items, size)):
        yield some
