"""What can be computed again, such as a figure's raw features, on disk by the hash of what it was computed from."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from figcls.errors import FigclsError
from figcls.files import cache_folder

WAIT_FOR_OTHER_RUNS = 120  # seconds
KEYS_A_QUERY = 500


class RowCache:
    """One SQLite file for one extractor identity. Its transactions make it safe under a kill and beside other runs.

    With no identity, nothing is kept.
    """

    def __init__(self, identity: str | None, dtype: DTypeLike = np.float32) -> None:
        self.path: Path | None = cache_folder() / "features" / f"{identity}.sqlite" if identity else None
        self.dtype = dtype

    def get(self, digests: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
        """The rows that are cached, with their digests. A damaged one is a miss."""
        keys = list(digests)
        with self._open() as database:
            for start in range(0, len(keys), KEYS_A_QUERY):
                some = keys[start : start + KEYS_A_QUERY]
                query = f"SELECT digest, row, checksum FROM rows WHERE digest IN ({','.join('?' * len(some))})"
                for digest, row, checksum in database.execute(query, some):
                    if isinstance(row, bytes) and _checksum(digest, row) == checksum:
                        yield digest, np.frombuffer(row, self.dtype)

    def put(self, rows: Mapping[str, np.ndarray]) -> None:
        with self._open() as database:
            records = ((digest, data := row.tobytes(), _checksum(digest, data)) for digest, row in rows.items())
            database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)", records)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if self.path:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path or ":memory:", timeout=WAIT_FOR_OTHER_RUNS)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS rows (digest TEXT PRIMARY KEY, row, checksum)")
                yield database
        except (sqlite3.Error, OSError) as error:
            raise FigclsError(
                f"The feature cache {self.path} cannot be used: {error}. "
                "Deleting it is safe, and FIGCLS_CACHE names another folder for it."
            ) from error


def _checksum(digest: str, row: bytes) -> int:
    return zlib.crc32(row, zlib.crc32(digest.encode()))
