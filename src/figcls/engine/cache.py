"""What can be computed again, on disk by the hash of what it was computed from. Nothing depends on its being there."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from pydantic import PositiveFloat

from figcls.runtime.console import log
from figcls.runtime.files import cache_folder
from figcls.runtime.validation import validate

LIMIT_GB = 10
TABLES = "*-" + "[0-9a-f]" * 32 + ".sqlite"
WAIT_FOR_OTHER_RUNS = 30  # seconds
KEYS_A_QUERY = 500


class Cache:
    """Tables of bytes by key. Each is one SQLite file, whose transactions make it safe under a kill and beside others.

    A table's name ends in a hash of 32 digits. None stands for a table that is not kept.
    """

    def __init__(self, enabled: bool = True) -> None:
        self.folder = folder / "features" if enabled and (folder := cache_folder()) else None
        self.limit = 10**9 * validate(os.environ.get("FIGCLS_CACHE_GB") or LIMIT_GB, PositiveFloat, "FIGCLS_CACHE_GB")

    def get(self, table: str | None, keys: Iterable[str]) -> dict[str, bytes]:
        """The rows that are there. A damaged one is a miss."""
        found: dict[str, bytes] = {}
        keys = list(keys)
        if self.folder and table and keys and os.path.exists(path := self.folder / f"{table}.sqlite"):  # noqa: PTH110
            with _forgiving(path), _open(path) as database:
                for start in range(0, len(keys), KEYS_A_QUERY):
                    some = keys[start : start + KEYS_A_QUERY]
                    rows = database.execute(f"SELECT * FROM rows WHERE key IN ({','.join('?' * len(some))})", some)
                    found |= {key: row for key, row, checksum in rows if _checksum(key, row) == checksum}
            with suppress(OSError):
                path.touch()  # the table that has gone unused for longest is the first to go
        return found

    def put(self, table: str | None, rows: Mapping[str, bytes]) -> None:
        if self.folder and table and rows:
            with _forgiving(path := self.folder / f"{table}.sqlite"):
                self.folder.mkdir(parents=True, exist_ok=True)
                with _open(path) as database:
                    records = ((key, row, _checksum(key, row)) for key, row in rows.items())
                    database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)", records)
                self._trim(self.folder)

    def _trim(self, folder: Path) -> None:
        """Keep within the limit. A table goes whole, or loses its oldest rows if that is enough."""
        tables = sorted(
            (status.st_mtime, status.st_size, path) for path in folder.glob(TABLES) if (status := path.stat())
        )
        excess = sum(size for _, size, _ in tables) - self.limit
        for _, size, path in tables:
            if excess > size / 2:
                path.unlink(missing_ok=True)
            elif excess > 0:
                with _open(path) as database:  # a tenth more, so that this is not needed at every batch
                    oldest = (
                        "SELECT rowid FROM rows ORDER BY rowid LIMIT (SELECT CAST(1 + count(*) * ? AS INT) FROM rows)"
                    )
                    database.execute(f"DELETE FROM rows WHERE rowid IN ({oldest})", [excess / size + 0.1])
            excess -= size


@contextmanager
def _open(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=WAIT_FOR_OTHER_RUNS)) as database, database:
        if not database.execute("SELECT name FROM sqlite_master").fetchone():
            database.execute("PRAGMA auto_vacuum = FULL")  # so that the file shrinks with its rows
            database.execute("CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, row, checksum)")
        database.execute("PRAGMA synchronous = OFF")  # the checksums catch what a power cut does
        yield database


@contextmanager
def _forgiving(path: Path) -> Iterator[None]:
    """Go on without a table that cannot be used, and start a damaged one anew."""
    try:
        yield
    except (sqlite3.OperationalError, OSError):
        _say_once(path.parent.parent)
    except sqlite3.DatabaseError:
        with suppress(OSError):
            path.unlink()


@cache
def _say_once(folder: Path) -> None:
    log.info(f"The cache in {folder} cannot be written, so features are not kept. FIGCLS_CACHE names another folder.")


def _checksum(key: str, row: object) -> int | None:
    return zlib.crc32(row, zlib.crc32(key.encode())) if isinstance(row, bytes) else -1
