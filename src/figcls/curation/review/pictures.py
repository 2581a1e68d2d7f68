"""The pictures in a page: a thumbnail of each figure, and of each parent figure once."""

import hashlib
import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from figcls.console import progress
from figcls.data import formats
from figcls.data.figure import Figure
from figcls.data.images import open_image
from figcls.errors import ImageError
from figcls.report.thumbnails import data_uri, thumbnail

SIDES = 128, 384
"""The least and the greatest side of a thumbnail."""
THREADS = 4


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
    with progress(description, len(paths)) as advance, ThreadPoolExecutor(THREADS) as pool:
        for path, result in zip(paths, pool.map(lambda path: _read(path, side), paths), strict=True):
            if isinstance(result, Picture):
                pictures[path] = result
            else:
                errors.append(result)
            advance(1)
    return pictures, errors


def _read(path: Path, side: int) -> Picture | str:
    try:
        image = open_image(path)
    except ImageError as error:
        return str(error)
    small = thumbnail(Figure(path.name, image), side)
    assert small is not None
    data = path.read_bytes()
    kind = formats.identify(data[: formats.HEAD])
    # A browser keeps the high byte of a 16-bit PNG, which is black for most microscopes' files.
    alike = kind in ("JPEG", "GIF", "WEBP") or (kind == "PNG" and data[24] <= 8)
    original = path.as_uri() if alike and small.size != image.size else None
    return Picture(data_uri(small), image.size, hashlib.sha256(data).hexdigest()[:10], original)
