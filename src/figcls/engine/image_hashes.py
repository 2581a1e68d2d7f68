"""The hash of a figure's content, under which its features are cached."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from figcls.data.figure import Figure
from figcls.data.images.reader import open_image, read_file
from figcls.engine.cache import Cache
from figcls.errors import ImageError
from figcls.runtime.hashing import hash_bytes, hash_json
from figcls.runtime.threads import in_threads

TABLE = f"files-{hash_bytes('files')}"
LARGE_FILE = 2**18
"""Past this, hashing a file costs more than predicting from its cached features, so the hash is remembered."""
SETTLED = 3 * 10**9  # nanoseconds
"""A file that changed more recently could change again within the same tick of its file system's clock."""
COARSE = 10**7  # nanoseconds
"""File systems that count in such steps (FAT, SquashFS) keep no true change time."""


def image_hashes(figures: Sequence[Figure], cache: Cache) -> tuple[list[str | None], list[str | None]]:
    """The hash of each figure's file or pixels, and the cause for each that has none."""
    keys = [_status_key(figure.image) if isinstance(figure.image, Path) else None for figure in figures]
    large = {key: figure for key, figure in zip(keys, figures, strict=True) if key}
    known: dict[str, str | ImageError] = {key: row.decode() for key, row in cache.get(TABLE, large).items()}
    if new := [key for key in large if key not in known]:
        known |= zip(new, in_threads(_hash, map(large.__getitem__, new)), strict=True)
        cache.put(TABLE, {key: hashed.encode() for key in new if isinstance(hashed := known[key], str)})
    found = [known[key] if key else _hash(figure) for key, figure in zip(keys, figures, strict=True)]
    return [h if isinstance(h, str) else None for h in found], [None if isinstance(h, str) else str(h) for h in found]


def read_hashed(path: Path, hashed: str) -> bytes:
    """The very bytes that were hashed, so that no row is cached under another image's hash."""
    if hash_bytes(content := read_file(path)) != hashed:
        raise ImageError(f"{path}: the file changed while it was being read")
    return content


def _status_key(path: Path) -> str | None:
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
    return hash_json(
        [path.absolute(), status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    )


def _hash(figure: Figure) -> str | ImageError:
    if figure.image is None:
        return ImageError(figure.columns.get("error") or f"{figure.id}: no image is given")
    try:
        if isinstance(figure.image, Path | bytes):
            return hash_bytes(read_file(figure.image) if isinstance(figure.image, Path) else figure.image)
        pixels = open_image(figure.image)
    except ImageError as error:
        return error
    return hash_bytes(f"{pixels.size}".encode() + pixels.tobytes())
