"""Run small jobs side by side, which on a CPU scales better than splitting each operation over the cores."""

from collections.abc import Callable, Iterator, Sequence

import torch

from figcls.threads import Item, Result, in_threads

MOST_THREADS = 16


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item], threaded: bool = True) -> Iterator[Result]:
    """`map(function, items)`, with torch's cores shared out among the threads."""
    cores = torch.get_num_threads()
    threads = min(cores, len(items), MOST_THREADS) if threaded else 1
    if threads <= 1:
        yield from map(function, items)
        return
    try:
        yield from in_threads(function, items, threads, start=lambda: torch.set_num_threads(cores // threads))
    finally:
        torch.set_num_threads(cores)
