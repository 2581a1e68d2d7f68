"""Unpack the useful part of an archive, within limits and without leaving the target folder."""

import errno
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from figcls.errors import FigclsError

ARCHIVES = (".tar.gz", ".tgz", ".tar", ".zip", ".meca")
MAX_BYTES = 2 * 2**30
MAX_MEMBERS = 100_000

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# RuntimeError is how zipfile reports a password or an unknown compression method.
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)

Member = tuple[str, int, Callable[[], Any] | None]
"""A name, a size and, for a regular file, the function that opens it."""


def unpack(archive: Path, name: str, target: Path, suffixes: Collection[str]) -> None:
    """Write the archive's regular files below `target`. Links, absolute names and `..` are skipped.

    A file with a suffix that is not among `suffixes` is left empty.
    """
    try:
        _check(name, archive.stat().st_size, 0)
        total = 0
        members = _zip_members(archive, name) if archive.suffix.lower() in (".zip", ".meca") else _tar_members(archive)
        for count, (member, size, opener) in enumerate(members, 1):
            total += size
            _check(name, total, count)
            way = PureWindowsPath(member)  # It knows both kinds of slash, and drives.
            if opener is None or way.anchor or ".." in way.parts or not way.name:
                continue
            path = target.joinpath(*way.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                if path.suffix.lower() in suffixes or not path.suffix:  # Of videos and the like, only the name matters.
                    with opener() as source:
                        shutil.copyfileobj(source, file)
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            raise
        raise FigclsError(f"{name} cannot be unpacked: {getattr(error, 'strerror', None) or error}.") from None


def _check(name: str, size: int, members: int) -> None:
    if size > MAX_BYTES or members > MAX_MEMBERS:
        raise FigclsError(
            f"{name} is past the limit for an archive ({MAX_BYTES / 2**30:g} GB unpacked, {MAX_MEMBERS:,} files). "
            "If you trust it, unpack it and give the folder."
        )


def _zip_members(archive: Path, name: str) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as file:
        # zipfile never gives more of a member than its declared size, so the sum can be trusted.
        _check(name, sum(info.file_size for info in file.infolist()), len(file.infolist()))
        for info in file.infolist():
            is_link = info.external_attr >> 28 == 0xA
            yield info.filename, info.file_size, None if info.is_dir() or is_link else partial(file.open, info)


class _SmallReads(io.BufferedReader):
    """tarfile reads a member's long name in one piece, of whatever size the archive claims."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 2**22:
            raise tarfile.ReadError("a header is too long")
        return super().read(size)


def _tar_members(archive: Path) -> Iterator[Member]:
    stream: Any = io.FileIO(archive) if archive.suffix.lower() == ".tar" else gzip.GzipFile(archive)
    with _SmallReads(stream) as guarded, tarfile.open(fileobj=guarded, mode="r:") as file:
        for info in file:
            yield info.name, max(info.size, 0), partial(file.extractfile, info) if info.isreg() else None
        guarded.read(2**22)  # gzip checks its sum only at the end, after tar's padding.
