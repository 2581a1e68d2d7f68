"""Find out quickly whether an image file can be decoded.

Most of a decoder's time goes into making pixels, which cannot fail once their data are known to be whole. In a
plain JPEG that is easy to see, so the decoder gets it without them. Any doubt leaves the verdict to the whole file.
"""

import re
from contextlib import suppress

from figcls.data.images.reader import open_plain
from figcls.errors import ImageError

_JPEG, _SCAN, _END = b"\xff\xd8", 0xDA, b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")
"""In a JPEG's pixel data, all but a plain 255 and a restart."""


def check_image(name: str, data: bytes) -> None:
    """Raise the `ImageError` that reading it would."""
    if hollow := _hollow_jpeg(data):
        with suppress(ImageError):
            open_plain(name, at_least=1, data=hollow)
            return
    open_plain(name, at_least=1, data=data)


def _hollow_jpeg(data: bytes) -> bytes | None:
    """The headers of a JPEG whose pixel data run to its end in one piece. The decoder accepts any such data."""
    if not data.startswith(_JPEG):
        return None
    place, kind = len(_JPEG), 0
    while kind != _SCAN:
        if len(head := data[place : place + 4]) < 4 or head[0] != 0xFF or not 0xC0 <= head[1] < 0xFF:
            return None
        place, kind = place + 2 + int.from_bytes(head[2:]), head[1]
    marker = _MARKER.search(data, place)
    return data[:place] + _END if marker and marker[0] == _END else None
