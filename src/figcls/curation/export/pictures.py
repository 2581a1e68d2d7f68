"""A figure as a JPEG or PNG file in which every reader sees what figcls sees, and which has no metadata."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from figcls.data.images import formats
from figcls.data.images.memory import decoding
from figcls.data.images.reader import open_plain, read_file

PNG_METADATA = b"tEXt", b"zTXt", b"iTXt", b"eXIf", b"iCCP"
JPEG_METADATA = {"APP1": b"\xff\xe1", "APP13": b"\xff\xed", "COM": b"\xff\xfe"}
"""EXIF and XMP, Photoshop's notes, and comments. They may hold names, places and paths."""


def plain_format(image: Image.Image) -> str | None:
    """`jpg` or `png` if the file that `open_plain` made this image from needs no conversion.

    Pillow forgets the format as soon as an image is turned, stretched, or taken out of another colour model.
    """
    return {"JPEG": "jpg", "PNG": "png"}.get(image.format or "")


@decoding()
def encode(path: Path, plain: str | None, extension: str) -> bytes:
    """The picture as a file of this extension. `plain` is its `plain_format`. No pixel is compressed a second time."""
    data = read_file(path)
    if extension == "jpg":
        header: Any = formats.open_header(io.BytesIO(data), "JPEG")
        for name, content in header.applist:
            if name in JPEG_METADATA:
                data = data.replace(JPEG_METADATA[name] + (len(content) + 2).to_bytes(2) + content, b"", 1)
        return data
    if plain == "png" and not any(chunk in data for chunk in PNG_METADATA):
        return data
    open_plain(path, data=data).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()
