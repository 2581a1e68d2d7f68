"""Small pictures of figures, for pages that must work offline."""

import base64
import io

from PIL import Image

from figcls.data.figure import Figure
from figcls.data.images.memory import decoding
from figcls.data.images.reader import open_plain
from figcls.errors import ImageError


@decoding()
def thumbnail(figure: Figure, side: int) -> Image.Image | None:
    """The whole figure in RGB within `side` × `side`, or None if it has no readable image."""
    try:
        return shrink(open_plain(figure.image, at_least=side), side) if figure.image else None
    except ImageError:
        return None


def shrink(image: Image.Image, side: int) -> Image.Image:
    scale = min(1.0, side / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2.0).convert("RGB")


def jpeg(image: Image.Image) -> bytes:
    """An RGB image as a JPEG file."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def data_uri(image: Image.Image) -> str:
    """An RGB image as the `src` of an `<img>`."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(image)).decode("ascii")
