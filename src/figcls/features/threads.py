"""Run small jobs side by side, which on a CPU scales better than splitting each operation over the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

MOST_THREADS = 16

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item], threaded: bool = True) -> Iterator[Result]:
    """`map(function, items)`, with torch's cores shared out among the threads."""
    cores = torch.get_num_threads()
    threads = min(cores, len(items), MOST_THREADS) if threaded else 1
    if threads <= 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
