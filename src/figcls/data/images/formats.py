"""Tell an image's format from its first bytes."""

import io
import os
import re
from importlib import import_module
from pathlib import Path
from typing import IO

from PIL import Image, ImageFile

from figcls.data.images.messages import describe

HEAD = 512
"""How many bytes are needed."""

SIGNATURES = {
    "DICOM": rb".{128}DICM|(\x02|\x08)\x00[\x00-\x18]\x00(UL|CS|OB|UI|DA|TM|.\x00\x00\x00)",  # Old files lack the mark.
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "GIF": rb"GIF8[79]a",
    "WEBP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c-\x7c]\x00\x00\x00",
    "JPEG2000": rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51",
    "AVIF": rb"....ftypavi[fs]",
    "PPM": rb"P[1-6]\s+(#[^\n]*\s+)*\d+\s+\d+\s",
}
"""The formats that are read. All are decoded in this process; EPS, which would need Ghostscript, is not among them."""

PILLOW_PLUGINS = {"WEBP": "WebP", "JPEG2000": "Jpeg2K"}
"""Where a plugin's name is not the format's, capitalised."""

_SUFFIXES = "avif bmp dcm dicom gif ima j2k jfif jp2 jpe jpeg jpg pbm pgm png pnm ppm tif tiff webp eps heic svg"
SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
"""A file with such a name is a figure even if it cannot be read, so that it is reported and not overlooked."""


def identify(head: bytes) -> str | None:
    """The format of the file that begins with `head`, if it is one that is read."""
    return next((kind for kind, pattern in SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None)


def is_image(path: Path) -> bool:
    """Whether a file is meant as a figure, by its name or else by its content."""
    if path.suffix.lower() in SUFFIXES:
        return True
    if path.name.upper() == "DICOMDIR" or not os.path.isfile(path):  # noqa: PTH113
        return False
    try:
        with path.open("rb") as file:
            return identify(file.read(HEAD)) is not None
    except OSError:
        return False


def open_header(file: IO[bytes], kind: str) -> ImageFile.ImageFile:
    """Open a file with one of Pillow's plugins. `Image.open` would warn of sizes that are within our own limit."""
    import_module(f"PIL.{PILLOW_PLUGINS.get(kind, kind.capitalize())}ImagePlugin")
    file.seek(0)
    return Image.OPEN[kind][0](file, "")


def is_deep(file: IO[bytes], kind: str) -> bool:
    """Whether a file is a PNG or JPEG 2000 whose header declares more than 8 bits a sample."""
    if kind not in ("PNG", "JPEG2000"):
        return False
    file.seek(0)
    if kind == "PNG":
        return file.read(25)[24] > 8
    size = re.search(rb"\xff\x4f\xff\x51.{38}(.)", file.read(), re.DOTALL)  # The SIZ marker gives bits − 1.
    return size is not None and size[1][0] & 0x7F >= 8


def file_behind(image: Image.Image) -> IO[bytes] | None:
    """A copy of the file of an image that is opened at its first frame but not yet loaded, if it is one we decode."""
    if not isinstance(image, ImageFile.ImageFile) or not image.tile or image.tell():
        return None
    if image.format == "EPS":  # Loading it would run Ghostscript.
        raise ValueError(describe(b"%!PS"))
    if image.fp is None or image.fp.closed:
        raise ValueError("its file was closed before it was loaded. Call load() first, or give the path")
    position = image.fp.tell()
    image.fp.seek(0)
    data = image.fp.read()
    image.fp.seek(position)
    return io.BytesIO(data) if identify(data[:HEAD]) else None
