"""The pictures in a page: a thumbnail of each figure, and of each parent figure once."""

import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from figcls.data.images import formats
from figcls.data.images.memory import decoding
from figcls.data.images.reader import open_plain, read_file
from figcls.errors import ImageError
from figcls.report.thumbnails import data_uri, shrink
from figcls.runtime.console import progress
from figcls.runtime.hashing import hash_bytes
from figcls.runtime.threads import in_threads

SIDES = 128, 384
"""The least and the greatest side of a thumbnail."""


@dataclass
class Picture:
    """An image file as the page holds it."""

    uri: str
    size: tuple[int, int]
    """Of the whole image."""
    content: str
    """A hash of the file."""
    original: str | None
    """The file's URL, if a browser shows it as figcls reads it."""


def read_pictures(paths: Iterable[Path], pixels: float, description: str) -> tuple[dict[Path, Picture], list[str]]:
    """The picture of each of `paths` that can be read, and why the others cannot.

    The thumbnails share about `pixels` among them, which bounds the size of the page.
    """
    paths = list(dict.fromkeys(paths))
    side = round(min(max(math.sqrt(pixels / max(len(paths), 1)), SIDES[0]), SIDES[1]))
    pictures, errors = {}, []
    with progress(description, len(paths)) as advance:
        for path, result in zip(paths, in_threads(lambda path: _read(path, side), paths), strict=True):
            if isinstance(result, Picture):
                pictures[path] = result
            else:
                errors.append(result)
            advance(1)
    return pictures, errors


@decoding()
def _read(path: Path, side: int) -> Picture | str:
    try:
        data = read_file(path)
        image = open_plain(path, 2 * side, data)  # at its own size, a reduced JPEG would look soft
    except ImageError as error:
        return str(error)
    small, size = shrink(image, side), image.size
    kind = formats.identify(data[: formats.HEAD])
    if kind == "JPEG":  # the header has its whole size, but not yet turned upright
        short, long = sorted(formats.open_header(io.BytesIO(data), kind).size)
        size = (long, short) if image.width > image.height else (short, long)
    # A browser keeps the high byte of a 16-bit PNG, which is black for most microscopes' files.
    alike = kind in ("JPEG", "GIF", "WEBP") or (kind == "PNG" and data[24] <= 8)
    original = path.as_uri() if alike and small.size != size else None
    return Picture(data_uri(small), size, hash_bytes(data, 10), original)
