"""Pictures that lie inside a *shard*: a Parquet file, or a WebDataset's tar.

Such a picture has a path that leads through its shard, as in `a.tar/0012.png`, or `a.parquet/image.12` for row 12 of
the column `image`. So it is read only when it is needed, and a manifest can name it like any file.
"""

import gzip
import io
import os
import re
import shutil
import tarfile
import tempfile
import threading
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import IO, TYPE_CHECKING

from figcls.runtime.spool import Spool

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

SHARD_IN_PATH = re.compile(r"\.(?:parquet|tar|tar\.gz|tgz)/", re.IGNORECASE)
TAR_ERRORS = tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile

Version = tuple[int, ...]
"""Changes with a shard's file, and in a forked process, which must not share its parent's open files."""

_READING = threading.Lock()


def is_shard(path: Path) -> bool:
    return bool(SHARD_IN_PATH.search(f"{path.name}/"))


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def open_file(path: Path) -> IO[bytes]:
    """`path.open("rb")`, also for a picture in a shard. A damaged shard raises ValueError."""
    whole = path.as_posix()
    for match in SHARD_IN_PATH.finditer(whole):
        if (shard := Path(whole[: match.end()])).is_file():
            status, read = shard.stat(), _from_parquet if is_parquet(shard) else _from_tar
            with _READING:
                return read(shard, whole[match.end() :], (status.st_mtime_ns, status.st_size, os.getpid()))
    return path.open("rb")


@contextmanager
def open_parquet(shard: Path) -> Iterator["ParquetFile"]:
    """A Parquet file that is read a page at a time. Damage raises ValueError, also inside the block."""
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    with shard.open("rb") as file:
        try:
            yield ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        except (ArrowException, OSError) as error:
            raise ValueError(f"not a whole Parquet file ({' '.join(str(error).split())})") from error


def tar_files(tar: tarfile.TarFile) -> Iterator[tuple[str, tarfile.TarInfo]]:
    """The regular files of an archive, each with the name by which a path reaches it."""
    for member in tar:
        if member.isfile() and ".." not in (name := Path(member.name.replace("\\", "/").lstrip("/"))).parts:
            yield name.as_posix(), member


def _from_parquet(shard: Path, name: str, version: Version) -> IO[bytes]:
    column, _, row = name.rpartition(".")
    starts = _row_group_starts(shard, version)
    if not row.isdecimal() or int(row) >= starts[-1]:
        raise FileNotFoundError
    group = bisect_right(starts, int(row)) - 1
    cell = _row_group(shard, column, group, version)[int(row) - starts[group]]
    if isinstance(cell, dict):  # Hugging Face's form, which has the file's content or else its path
        if not cell.get("bytes") and cell.get("path"):
            return (shard.parent / cell["path"]).open("rb")
        cell = cell.get("bytes")
    if not isinstance(cell, bytes):
        raise ValueError("the row has no picture")
    return io.BytesIO(cell)


@lru_cache(maxsize=1024)
def _row_group_starts(shard: Path, version: Version) -> list[int]:
    with open_parquet(shard) as file:
        return [0, *accumulate(file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))]


@lru_cache(maxsize=8)
def _row_group(shard: Path, column: str, group: int, version: Version) -> Spool[object]:
    """Parquet cannot give one row alone, and a row group may be the whole file. So its pictures wait on disk."""
    cells = Spool[object]()
    with open_parquet(shard) as file:
        if column not in file.schema_arrow.names:
            raise ValueError(f"there is no column '{column}'")
        for batch in file.iter_batches(16, [group], [column], use_threads=False):
            for cell in batch.column(0).to_pylist():
                cells.append(cell)
    return cells


def _from_tar(shard: Path, name: str, version: Version) -> IO[bytes]:
    try:
        if name not in (places := _tar_index(shard, version)):
            raise FileNotFoundError
        start, size = places[name]
        with _plain_tar(shard, version) as file:
            file.seek(start)
            return io.BytesIO(file.read(size))
    except TAR_ERRORS as error:
        raise ValueError(f"not a whole tar archive ({error})") from error


@lru_cache(maxsize=64)
def _tar_index(shard: Path, version: Version) -> dict[str, tuple[int, int]]:
    """Where each file begins, and its size."""
    with _plain_tar(shard, version) as file, tarfile.open(fileobj=file, mode="r:") as tar:
        return {name: (member.offset_data, member.size) for name, member in tar_files(tar)}


def _plain_tar(shard: Path, version: Version) -> IO[bytes]:
    if shard.suffix.lower() == ".tar":
        return shard.open("rb")
    file = os.fdopen(os.dup(_unzipped(shard, version).fileno()), "rb")
    file.seek(0)
    return file


@lru_cache(maxsize=2)
def _unzipped(shard: Path, version: Version) -> IO[bytes]:
    """gzip cannot be read from the middle, so the shard is unpacked into a temporary file."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with gzip.open(shard) as file:
        shutil.copyfileobj(file, copy)
    copy.flush()
    return copy
