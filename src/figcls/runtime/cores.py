"""Run small jobs side by side, which on a CPU scales better than splitting each operation over the cores."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from operator import length_hint

import torch
from threadpoolctl import ThreadpoolController

from figcls.runtime.threads import MOST_THREADS, Item, Result, in_threads

thread_pools = cache(ThreadpoolController)
"""Those of the libraries that are loaded at the first call. Finding them is slow."""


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
        return map(function, items)
    return in_threads(function, items, threads, start=partial(take_cores, cores // threads))


def take_cores(count: int) -> None:
    """For this thread alone. `torch.set_num_threads` would also change what the caller's new threads start with."""
    torch.get_num_threads()  # a thread's first question sets its count to the process's
    for openmp in thread_pools().select(user_api="openmp").lib_controllers:
        openmp.set_num_threads(count)
