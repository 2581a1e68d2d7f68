"""A quicker start for the commands. The Python API leaves its caller's process alone."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Hide the block's objects from the garbage collector, for the imports and models that last until the exit.

    torch and timm make hundreds of thousands. Walking them again and again takes a quarter of a short command's time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
