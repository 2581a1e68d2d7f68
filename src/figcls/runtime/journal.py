"""Keep the result of each finished task, so that a command which is given again does only the rest."""

import json
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from figcls.runtime.hashing import hash_json
from figcls.runtime.threads import Item
from figcls.runtime.workers import Workers

Tag = TypeVar("Tag")
Stamp = str


def stamp(path: str | Path) -> Stamp:
    """What changes whenever a file does, or the names in a folder. It is the same on each machine that sees it."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return "absent"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Watched(dict[str, Stamp]):
    """The files and folders on which a task's result depends."""

    def add(self, path: str | Path) -> Stamp:
        """Call this before reading it."""
        if (name := str(path)) not in self:
            self[name] = stamp(name)
        return self[name]

    def distrust(self) -> None:
        """The result depends on more than can be listed, so it is never used again."""
        self[""] = "distrusted"


def private_database(path: Path | None, tables: str) -> sqlite3.Connection:
    """A database that only this connection uses, so that it is safe on a network file system. None is in memory."""
    database = sqlite3.connect(path or ":memory:")
    try:
        database.executescript(f"PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; {tables}")
    except sqlite3.Error:
        database.close()
        raise
    return database


def scratch_database(path: Path | None, tables: str) -> sqlite3.Connection:
    """Likewise, for what would otherwise fill the memory. It need not outlast a kill."""
    return private_database(path, f"PRAGMA journal_mode = OFF; {tables}")


class Journal:
    """Has `workers` do tasks, and keeps their results at `path`. `context` is all else on which those depend."""

    def __init__(self, workers: Workers, path: Path | None = None, context: object = None) -> None:
        self.workers, self._context = workers, hash_json(context)
        tables = "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, watched, result);"
        try:
            self._database = private_database(path, tables)
        except sqlite3.DatabaseError as error:
            if path is None or isinstance(error, sqlite3.OperationalError):
                raise
            path.unlink()  # a power cut has damaged it
            self._database = private_database(path, tables)

    def close(self) -> None:
        self._database.close()

    def map(
        self, function: Callable[[Item, Watched], Any], tasks: Iterable[tuple[Tag, Item]], batch: int = 1
    ) -> Iterator[tuple[Tag, Any]]:
        """Each task's tag with its result, in order. Tasks and results are whatever JSON can hold.

        A task is done again only if a file that it watched has changed. The workers look, so that they share that cost.
        """
        waiting: deque[tuple[int, Tag, str]] = deque()
        finished: set[int] = set()

        def requests() -> Iterator[tuple[int, str, Item, str | None]]:
            for number, (tag, task) in enumerate(tasks):
                waiting.append((number, tag, key := hash_json([self._context, task])))
                yield number, key, task, self._get("watched", key)

        for number, key, new in self.workers.map(partial(_unless_done, function), requests(), batch):
            if new:
                with self._database:
                    self._database.execute("REPLACE INTO done VALUES (?, ?, ?)", [key, *new])
            finished.add(number)
            while waiting and waiting[0][0] in finished:  # results that are early wait on the disk
                number, tag, key = waiting.popleft()
                finished.remove(number)
                yield tag, json.loads(self._get("result", key) or "")

    def _get(self, column: str, key: str) -> str | None:
        found = self._database.execute(f"SELECT {column} FROM done WHERE key = ?", [key]).fetchone()
        return found[0] if found else None


def _unless_done(
    function: Callable[[Item, Watched], Any], request: tuple[int, str, Item, str | None]
) -> tuple[int, str, tuple[str, str] | None]:
    number, key, task, earlier = request
    if earlier and all(stamp(path) == before for path, before in json.loads(earlier).items()):
        return number, key, None
    result = function(task, watched := Watched())
    return number, key, (json.dumps(watched), json.dumps(result))
