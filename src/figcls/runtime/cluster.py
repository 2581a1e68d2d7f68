"""Do tasks on the workers of a Dask cluster that shares this machine's files. docs/cluster.md is its manual."""

import json
import logging
import os
import pickle
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.threads import Item, Result
from figcls.runtime.workers import allowance, batched

PATIENCE = 5  # seconds, for the scheduler's answer
AHEAD = 2
"""Tasks under way for each of the workers' threads. It bounds the memory on every machine."""
RECOUNT = 2  # seconds, after which workers may have come or gone
ADDRESS = re.compile(r"((tcp|tls)://)?[^/\s]+:\d{1,5}")
SAME_PYTHON = "Start it in this Python environment."
CARRY_ON = "The same command carries on from here."


class Needs(NamedTuple):
    """What each worker must have."""

    version: str
    paths: tuple[str, ...] = ()
    with_torch: bool = False


class Cluster:
    """The workers behind a Dask client. Dask gives the tasks of a worker that dies to another."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._needs = client, address, Needs(version("figcls"))

    def require(self, paths: Iterable[Path], with_torch: bool = False) -> None:
        """Stop unless the workers have this figcls and see `paths`. One that joins later checks itself."""
        paths_so_far = (*self._needs.paths, *map(str, paths))
        self._needs = Needs(self._needs.version, paths_so_far, with_torch or self._needs.with_torch)
        with self._plain_errors():
            faults = self._client.run(_sealed(_fault, self._needs), on_error="return")
        for worker, fault in faults.items():
            if isinstance(fault, ImportError | AttributeError):
                fault = f"cannot import figcls {self._needs.version} ({fault}). {SAME_PYTHON}"
            if isinstance(fault, str):  # any other error is that of a worker which is leaving
                raise FigclsError(f"The worker {worker} {fault}")

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], batch: int = 1) -> Iterator[Result]:
        """The results as they come. `function` and the items must be fit for pickle."""
        from distributed import as_completed

        batches, running = batched(items, batch), as_completed(loop=self._client.loop)
        room, counted, under_way = 0, -float(RECOUNT), 0
        while True:
            if time.monotonic() - counted >= RECOUNT:
                room, counted = AHEAD * max(1, self._threads()), time.monotonic()
            for some in islice(batches, max(0, room - under_way)):
                task = _sealed(_do, self._needs, pickle.dumps((function, some)))
                with self._plain_errors():
                    running.add(self._client.submit(task, key=f"figcls-{uuid.uuid4().hex}"))
                under_way += 1
            if not under_way:
                return
            with self._plain_errors():
                results = next(running).result()
            under_way -= 1
            yield from results

    def _threads(self) -> int:
        with self._plain_errors():
            threads = sum(self._client.nthreads().values())
        if not threads:
            log.info(f"Waiting for a worker to join {self._address}.")
        return threads

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker as error:
            raise FigclsError(
                f"Several workers died on the same task, the last of them {error.last_worker.address}. "
                f"They may need more memory; their logs say. {CARRY_ON}"
            ) from None
        except ImportError as error:  # one that joined later
            raise FigclsError(f"A worker lacks a package ({error}). {SAME_PYTHON}") from None
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError) or self._client.status != "running":
                raise FigclsError(f"The connection to the cluster at {self._address} is lost. {CARRY_ON}") from None
            raise


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """The cluster whose scheduler has this address, or wrote this file. No address gives None."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise FigclsError("A cluster needs Dask. Install it with: pip install distributed") from None
    address = _in_file(Path(address).expanduser()) or str(address)
    if not ADDRESS.fullmatch(address):
        raise FigclsError(f"{address!r} is neither an address, such as tcp://scheduler:8786, nor a scheduler's file.")
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, OverflowError) as error:
        raise FigclsError(
            f"No Dask scheduler answers at {address} ({str(error.__cause__ or error).rpartition(': ')[2]}). "
            "Give the address that `dask scheduler` printed."
        ) from None
    dask_log = logging.getLogger("distributed.client")
    dask_log.addFilter(_has_no_traceback)  # Dask prints several for a lost connection, which is reported in words
    try:
        with closing(client):
            yield Cluster(client, address)
    finally:
        dask_log.removeFilter(_has_no_traceback)


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


def _in_file(path: Path) -> str | None:
    """The address in a file that `dask scheduler --scheduler-file` wrote."""
    try:
        return str(json.loads(path.read_bytes())["address"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _sealed(function: Callable[..., Result], *arguments: object) -> Callable[[], Result]:
    """A call that Dask can pass on without importing figcls. A worker that lacks it then says so, and does not die."""
    call = pickle.dumps(partial(function, *arguments))
    return lambda: pickle.loads(call)()


def _fault(needs: Needs) -> str | None:
    """What is wrong with the worker that runs this."""
    if (own := version("figcls")) != needs.version:
        return f"has figcls {own}, and this machine has {needs.version}. {SAME_PYTHON}"
    if unseen := next((path for path in needs.paths if not os.path.exists(path)), None):  # noqa: PTH110
        return f"cannot see {unseen}. Inputs, output and model must have the same paths on every machine."
    return None


@lru_cache(maxsize=8)
def _check(needs: Needs, worker: str) -> None:
    if fault := _fault(needs):
        raise FigclsError(f"The worker {worker} {fault}")


def _do(needs: Needs, work: bytes) -> list[Any]:
    """Some items, in one thread of a worker and on one core. They are opened only if the worker is fit for them."""
    from distributed import get_worker

    worker = get_worker()
    _check(needs, worker.address)
    allowance.cores, allowance.tasks, allowance.folder = 1, worker.state.nthreads, Path(worker.local_directory)
    if needs.with_torch:
        from figcls.runtime.cores import take_cores

        take_cores(1)
    function, items = pickle.loads(work)
    return list(map(function, items))
