"""Run small jobs side by side, which on a CPU scales better than splitting each operation over the cores."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import length_hint

import torch

from figcls.threads import Item, Result, in_threads

MOST_THREADS = 16


def threads_for(device: torch.device) -> int:
    """A GPU takes its work from one."""
    return MOST_THREADS if device.type == "cpu" else 1


def side_by_side(
    function: Callable[[Item], Result], items: Iterable[Item], most: int = MOST_THREADS
) -> Iterator[Result]:
    """`map(function, items)`, with torch's cores shared out among at `most` so many threads."""
    cores = torch.get_num_threads()
    threads = min(cores, length_hint(items, most), most)
    if threads <= 1:
        yield from map(function, items)
        return
    try:
        yield from in_threads(function, items, threads, start=partial(_take_cores, cores // threads))
    finally:
        torch.set_num_threads(cores)


def _take_cores(count: int) -> None:
    torch.get_num_threads()  # a thread's first question resets its count to the process's, which others may change
    torch.set_num_threads(count)
