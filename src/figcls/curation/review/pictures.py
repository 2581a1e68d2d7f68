"""The pictures in a page: a thumbnail of each figure, and of each parent figure once.

A page holds its thumbnails while they are few enough. A larger one points to the image files themselves, and to a
hidden folder beside it for those that a browser cannot show.
"""

import io
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from figcls.data.images import formats
from figcls.data.images.memory import decoding
from figcls.data.images.reader import open_plain, read_file
from figcls.errors import ImageError
from figcls.report.thumbnails import data_uri, jpeg, shrink
from figcls.runtime.console import progress
from figcls.runtime.hashing import hash_bytes
from figcls.runtime.threads import in_threads

SIDES = 128, 384
"""The least and the greatest side of a thumbnail."""
MOST_HELD = 5000
"""With more pictures than this, the page holds none of them."""
LARGEST_LINKED = 2**21
"""Bytes. A screen full of larger files would be slow to appear."""


@dataclass(slots=True)
class Picture:
    """An image file as the page holds it."""

    uri: str
    size: tuple[int, int]
    """Of the whole image."""
    content: str
    """A hash of the file."""
    original: str | None
    """The file's URL, if a browser shows it as figcls reads it, and `uri` is a smaller picture."""


def read_pictures(
    paths: Iterable[Path], page: Path, pixels: float, description: str
) -> tuple[dict[Path, Picture], dict[Path, str]]:
    """The picture of each of `paths` that can be read, and why the others cannot.

    The thumbnails that the `page` holds share about `pixels` among them, which bounds its size.
    """
    paths, page = list(dict.fromkeys(paths)), page.resolve()
    held = len(paths) <= MOST_HELD
    side = round(min(max(math.sqrt(pixels / max(len(paths), 1)), SIDES[0]), SIDES[1])) if held else SIDES[1]
    pictures, errors = {}, {}
    with progress(description, len(paths)) as advance:
        for path, result in zip(paths, in_threads(lambda path: _read(path, side, page, held), paths), strict=True):
            if isinstance(result, Picture):
                pictures[path] = result
            else:
                errors[path] = result
            advance(1)
    return pictures, errors


def remove_unused(page: Path, pictures: Iterable[Picture]) -> None:
    """Delete the thumbnails that only an earlier page of this name pointed to."""
    used = {picture.uri.rpartition("/")[2] for picture in pictures}
    for path in _folder(page.resolve()).glob("*.jpg"):
        if path.name not in used:
            path.unlink()
    with suppress(OSError):
        _folder(page.resolve()).rmdir()


def _folder(page: Path) -> Path:
    """It is hidden, so that no command takes the thumbnails for figures."""
    return page.with_name(f".{page.name}.thumbnails")


@decoding()
def _read(path: Path, side: int, page: Path, held: bool) -> Picture | str:
    try:
        data = read_file(path)
        kind, content = formats.identify(data[: formats.HEAD]), hash_bytes(data, 10)
        # At its own size, a reduced JPEG would look soft.
        image = open_plain(path, 2 * side, data)
    except ImageError as error:
        return str(error)
    size = image.size
    if kind == "JPEG":  # the header has its whole size, but not yet turned upright
        short, long = sorted(formats.open_header(io.BytesIO(data), kind).size)
        size = (long, short) if image.width > image.height else (short, long)
    # A browser keeps the high byte of a 16-bit PNG, which is black for most microscopes' files.
    alike = (kind in ("JPEG", "GIF", "WEBP") or (kind == "PNG" and data[24] <= 8)) and path.is_file()
    if alike and not held and len(data) <= LARGEST_LINKED:
        return Picture(_url(path, page), size, content, None)

    small = shrink(image, side)
    original = _url(path, page) if alike and small.size != size else None
    if held:
        return Picture(data_uri(small), size, content, original)
    _folder(page).mkdir(parents=True, exist_ok=True)
    (file := _folder(page) / f"{content}.jpg").write_bytes(jpeg(small))
    return Picture(_url(file, page), size, content, original)


def _url(path: Path, page: Path) -> str:
    """Relative for a file in the page's folder, so that the two can be moved together."""
    if path.is_relative_to(page.parent):
        return quote(path.relative_to(page.parent).as_posix(), errors="surrogateescape")
    return path.as_uri()
