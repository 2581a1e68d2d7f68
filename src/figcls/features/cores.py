"""Run small jobs side by side, which on a CPU scales better than splitting each operation over the cores."""

from collections.abc import Callable, Iterator, Sequence

import torch

from figcls.threads import Item, Result, in_threads

MOST_THREADS = 16


def threads_for(device: torch.device) -> int:
    """A GPU takes its work from one."""
    return MOST_THREADS if device.type == "cpu" else 1


def side_by_side(
    function: Callable[[Item], Result], items: Sequence[Item], most: int = MOST_THREADS
) -> Iterator[Result]:
    """`map(function, items)`, with torch's cores shared out among at `most` so many threads."""
    cores = torch.get_num_threads()
    threads = min(cores, len(items), most)
    if threads <= 1:
        yield from map(function, items)
        return
    try:
        yield from in_threads(function, items, threads, start=lambda: torch.set_num_threads(cores // threads))
    finally:
        torch.set_num_threads(cores)
