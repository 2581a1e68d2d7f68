"""One budget for all the pixels that threads decode at the same time, so that huge files take turns."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

BUDGET = 200_000_000
"""Pixels. While it is decoded, one takes up to some ten bytes."""

_changed = threading.Condition()
_held: dict[int, int] = {}
"""The pixels of each thread that is inside `decoding`."""


@contextmanager
def decoding() -> Iterator[None]:
    """The pixels that this thread reserves inside the block count until the outermost such block ends."""
    thread = threading.get_ident()
    if thread in _held:
        yield
        return
    with _changed:
        _held[thread] = 0
    try:
        yield
    finally:
        with _changed:
            del _held[thread]
            _changed.notify_all()


def reserve(pixels: int) -> None:
    """Wait until the budget has room for an image of this size, which takes the place of this thread's last one."""
    thread = threading.get_ident()
    with _changed:
        if _held.get(thread, pixels) < pixels:
            _held[thread] = 0  # or two threads that both hold some could wait for each other
            _changed.notify_all()
            _changed.wait_for(lambda: sum(_held.values()) + min(pixels, BUDGET) <= BUDGET)
            _held[thread] = pixels
