"""What the commands say while they work: notes and progress bars, on standard error."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from figcls.errors import FigclsError

log = logging.getLogger("figcls")
"""`log.info` is a status line. `log.warning` is a note about the data or the result, which a run's report repeats."""

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

Advance = Callable[[int], None]
"""Moves a progress bar on by some steps."""


def no_progress(steps: int) -> None:
    """The `Advance` of work that has no bar."""


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


def enable_output(wanted: bool = True) -> None:
    """Turn on status lines and progress bars. Commands do; the Python API leaves logging to its caller."""
    log.handlers = [_Printer()]
    log.setLevel(logging.INFO if wanted else logging.ERROR)
    log.propagate = False


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Advance]:
    """Show a bar while the block runs, and give the function that advances it by some steps."""
    if total == 0 or not (log.isEnabledFor(logging.INFO) and console.is_terminal):
        yield no_progress
        return
    columns = TextColumn(description, markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


@contextmanager
def collect_notes() -> Iterator[list[str]]:
    """Give the list into which the block's warnings go, each once."""
    notes: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        is_new = record.getMessage() not in notes
        if is_new:
            notes.append(record.getMessage())
        return is_new

    log.addFilter(keep)
    try:
        yield notes
    finally:
        log.removeFilter(keep)


def is_interrupt(error: BaseException | None) -> bool:
    """Whether Ctrl-C lies behind `error`. Lightning and Typer each turn it into an exit of their own."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or is_interrupt(error.__context__))


def print_error(error: Exception) -> None:
    """Print the message alone if the user, the disk or the memory is at fault. Raise any other error."""
    if isinstance(error, FigclsError | OSError):
        console.print(f"Error: {error}", style="red")
    elif re.search("CUDA.*out of memory", str(error)):
        remedy = "Stop other programs that use it, or use the CPU with --device cpu or trainer.accelerator=cpu."
        console.print(f"Error: the GPU has not enough memory. {remedy}", style="red")
    elif isinstance(error, MemoryError) or re.search("out of memory|can't allocate memory", str(error)):  # torch's
        console.print("Error: there is not enough memory. Close other programs, or use fewer figures.", style="red")
    else:
        raise error


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process without a traceback, unless figcls itself is at fault."""
    try:
        yield
    except BaseException as error:
        if is_interrupt(error):
            console.print("Stopped. The same command carries on from here.")
            raise SystemExit(130) from None
        if not isinstance(error, Exception):
            raise
        if not isinstance(error, BrokenPipeError):
            print_error(error)
        raise SystemExit(1) from None
