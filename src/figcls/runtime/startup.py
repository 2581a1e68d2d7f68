"""How a command sets up its own process. The Python API leaves its caller's process alone."""

import ctypes
import gc
import io
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figcls.runtime.quota import usable_cores, visible_cores

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
"""From glibc's malloc.h."""


@contextmanager
def loading() -> Iterator[None]:
    """Hide the block's objects from the garbage collector, for the imports and models that last until the exit.

    torch and timm make hundreds of thousands. Walking them again and again takes a quarter of a short command's time.
    """
    gc.collect()  # or what the last job of a multirun left would stay for good
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def use_huge_pages() -> None:
    """Call before torch is imported. Fitting makes many large matrices, whose small pages take a third of its time."""
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def keep_to_quota() -> None:
    """Call before torch is imported. It would use every core that it sees, whatever a container allows."""
    if (cores := usable_cores()) < visible_cores():
        os.environ.setdefault("OMP_NUM_THREADS", str(cores))


def keep_freed_memory() -> None:
    """Stop glibc from handing large tensors back to the system, which would fault their pages in at every step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, -1)


def print_any_name() -> None:
    """Escape what the output's encoding lacks, as in a pipe on Windows, where a Greek letter would end the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
