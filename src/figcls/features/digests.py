"""The hash of a figure's content, under which its features are cached."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

import numpy as np

from figcls.data.figure import Figure
from figcls.data.images import open_image
from figcls.errors import ImageError
from figcls.features.cache import RowCache
from figcls.threads import in_threads

DIGITS = 32
LARGEST_FILE = 2**30  # bytes
LARGE_FILE = 2**18
"""Past this, hashing a file costs more than predicting from its cached features, so the digest is remembered."""
SETTLED = 3 * 10**9  # nanoseconds
"""A file that changed more recently could change again within the same tick of its file system's clock."""
COARSE = 10**7  # nanoseconds
"""File systems that count in such steps (FAT, SquashFS) keep no true change time."""


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGITS]


@contextmanager
def opened(path: Path) -> Iterator[FileIO]:
    """An image file for reading. Every failure is an ImageError."""
    try:
        with FileIO(path) as file:
            if os.fstat(file.fileno()).st_size > LARGEST_FILE:
                raise ImageError(f"{path}: too large: the limit is {LARGEST_FILE // 2**20} MiB a file")
            yield file
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror}") from None


def image_digests(figures: Sequence[Figure]) -> list[str | ImageError]:
    """Of each figure's file or pixels, or else why there is none."""
    stamps = [_stamp(figure.image) if isinstance(figure.image, Path) else None for figure in figures]
    large = {stamp: figure for stamp, figure in zip(stamps, figures, strict=True) if stamp}
    known = _remembered(large) if large else {}
    return [known[stamp] if stamp else _digest(figure) for stamp, figure in zip(stamps, figures, strict=True)]


def _remembered(figures: dict[str, Figure]) -> dict[str, str | ImageError]:
    """The digests of files by their stamps. Only those that are new or have changed are read."""
    cache = RowCache("file-hashes", np.uint8)
    known: dict[str, str | ImageError] = {stamp: row.tobytes().hex() for stamp, row in cache.get(figures)}
    stamps = [stamp for stamp in figures if stamp not in known]
    new = dict(zip(stamps, in_threads(_digest, map(figures.__getitem__, stamps)), strict=True))
    cache.put({stamp: np.frombuffer(bytes.fromhex(d), np.uint8) for stamp, d in new.items() if isinstance(d, str)})
    return known | new


def _stamp(path: Path) -> str | None:
    """What changes whenever a large file does, as in git's index. None where the file has to be read to be sure.

    Programs can set a file's modification time, but not its change time. Windows does not report that one.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    trusted = os.name == "posix" and status.st_ctime_ns % COARSE and time.time_ns() - status.st_ctime_ns > SETTLED
    if status.st_size < LARGE_FILE or not trusted:
        return None
    facts = path.absolute(), status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return digest_of(repr(facts).encode())


def _digest(figure: Figure) -> str | ImageError:
    if figure.image is None:
        return ImageError(figure.columns.get("error") or f"{figure.id}: no image is given")
    try:
        if isinstance(figure.image, Path):
            with opened(figure.image) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]
        pixels = open_image(figure.image)
    except ImageError as error:
        return error
    return digest_of(f"{pixels.size}".encode() + pixels.tobytes())
