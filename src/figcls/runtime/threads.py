"""Run a function over many items in threads, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from figcls.runtime.quota import usable_cores

CORES = usable_cores()
"""Those that this process may use."""
MOST_THREADS = 16
FILE_THREADS = min(CORES, 8)
"""For reading, decoding and encoding. More would wait for the interpreter's lock."""
AHEAD = 4
"""Items in hand for each thread, so that one slow item does not idle the others."""

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int = FILE_THREADS,
    start: Callable[[], object] | None = None,
    ahead: int = AHEAD,
) -> Generator[Result, None, None]:
    """`map(function, items)`. Each thread first calls `start`."""
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, initializer=start)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (pending[0].done() or len(pending) > ahead * threads):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
