"""The one image reader, for training and prediction alike. docs/data.md states its rules."""

import io
import os
import struct
import threading
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image

from figcls.data.images import formats
from figcls.data.images.crops import split_crop
from figcls.data.images.memory import decoding
from figcls.data.images.messages import cause_of, describe
from figcls.data.images.packed import open_file
from figcls.data.images.pixels import check_size, from_samples, in_mode, to_plain, upright
from figcls.errors import ImageError

if TYPE_CHECKING:
    from torch import Tensor

Source = str | Path | Image.Image | bytes

LARGEST_FILE = 2**30  # bytes
_LAZY_IMAGES = threading.Lock()
"""A Pillow image reads from its open file on demand, and two threads may be given the same one."""


def read_image(source: str | Path | Image.Image | bytes) -> "Tensor":
    """Read an image as training and prediction do: as a uint8 RGB tensor (3, H, W), or else an `ImageError`.

    Args:
        source: a path, a Pillow image, or the bytes of a file. docs/data.md lists the formats.

    Example:
        >>> figcls.read_image("ct.png").shape
        torch.Size([3, 48, 64])
    """
    import torch

    return torch.from_numpy(np.array(open_image(source))).permute(2, 0, 1).contiguous()


def open_image(source: Source, at_least: int | None = None, data: bytes | None = None) -> Image.Image:
    """An image file, or a Pillow image, as a new 8-bit RGB image. Every failure is an ImageError.

    `data` is the file's content, if the caller has it already. With `at_least`, a format that can be decoded more
    cheaply at a reduced size is, as far as both sides stay that long.
    """
    return in_mode(open_plain(source, at_least, data), "RGB")


@decoding()
def open_plain(source: Source, at_least: int | None = None, data: bytes | None = None) -> Image.Image:
    """Like `open_image`, but an image that is stored in grey may stay so, which is quicker to resize."""
    try:
        if isinstance(source, Image.Image):
            image = _from_memory(source, at_least)
        elif isinstance(source, bytes):
            image = _decode(io.BytesIO(source), at_least)
        else:
            with _open_file(Path(source).expanduser()) if data is None else io.BytesIO(data) as file:
                image = _decode(file, at_least)
    except Exception as error:  # Decoders raise nearly every type on damaged files.
        name = source if isinstance(source, str | Path) else getattr(source, "filename", "") or "image in memory"
        raise ImageError(f"{name}: {cause_of(error)}") from error
    if image.format == "WEBP":  # Pillow 13 would look in its `info` at every use
        image = image.copy()
    image.info = {}  # Or a second reading would apply the orientation again.
    return image


def read_file(path: Path) -> bytes:
    """The bytes of an image file. Every failure is an ImageError."""
    try:
        with _open_file(path) as file:
            if file.seek(0, os.SEEK_END) > LARGEST_FILE:
                raise ImageError(f"{path}: too large: the limit is {LARGEST_FILE >> 20} MiB a file")
            file.seek(0)
            return file.read()
    except (OSError, ValueError) as error:
        raise ImageError(f"{path}: {cause_of(error)}") from None


def _open_file(path: Path) -> IO[bytes]:
    """A path that names a box of an image opens as a PNG file of that part."""
    whole, box = split_crop(path)
    if box is None:
        return open_file(path)
    with open_file(whole) as file, decoding():
        try:
            image = _decode(file, None)
        except Exception as error:  # as in `open_plain`
            raise ValueError(cause_of(error)) from error
        if not (box[0] < box[2] <= image.width and box[1] < box[3] <= image.height):
            raise ValueError(f"the box does not lie within the image of {image.width} × {image.height} pixels")
        part, content = image.crop(box), io.BytesIO()
    part.info = {}
    part.save(content, "PNG", compress_level=1)
    content.seek(0)
    return content


def _decode(file: IO[bytes], at_least: int | None) -> Image.Image:
    head = file.read(formats.HEAD)
    file.seek(0)
    kind = formats.identify(head)
    if kind is None:
        raise ValueError(describe(head))
    if kind == "DICOM":
        from figcls.data.images.dicom import decode_dicom

        return decode_dicom(file)
    if kind == "TIFF":
        from figcls.data.images.tiff import decode_tiff

        return decode_tiff(file, _finish)
    try:
        return _decode_with_pillow(file, kind, at_least)
    except ValueError as error:
        if kind != "PNG" or "MAX_TEXT" not in str(error):
            raise
        return _decode_with_pillow(_without_text(file), kind, at_least)


def _decode_with_pillow(file: IO[bytes], kind: str, at_least: int | None) -> Image.Image:
    image = formats.open_header(file, kind)
    check_size(*image.size)
    if image.mode in ("LA", "RGB", "RGBA", "I;16") and formats.is_deep(file, kind):
        return upright(_decode_deep(file, kind), _orientation(image))
    if at_least:
        image.draft(None, (at_least, at_least))
    return _finish(image)


def _finish(image: Image.Image) -> Image.Image:
    image.load()
    return upright(to_plain(image), _orientation(image))


def _from_memory(image: Image.Image, at_least: int | None) -> Image.Image:
    check_size(*image.size)
    with _LAZY_IMAGES:
        # An image that is not yet loaded is still its file, which may hold more bits than Pillow would keep.
        file = formats.file_behind(image)
        if file is None:
            image.load()
    return _decode(file, at_least) if file else _finish(image).copy()


def _orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):  # Damaged metadata does not spoil the pixels.
        return None


def _decode_deep(file: IO[bytes], kind: str) -> Image.Image:
    """A PNG or JPEG 2000 with all its bits. Pillow would keep only the high byte of colour samples."""
    import imagecodecs

    file.seek(0)
    decode = imagecodecs.png_decode if kind == "PNG" else imagecodecs.jpeg2k_decode
    samples = np.atleast_3d(decode(file.read()))
    return from_samples(samples) if samples.shape[2] % 2 else from_samples(samples[..., :-1], samples[..., -1])


def _without_text(file: IO[bytes]) -> IO[bytes]:
    """A PNG less its compressed metadata, of which Pillow accepts 1 MB. Raising that limit would affect the process."""
    file.seek(0)
    kept = [file.read(8)]
    while len(header := file.read(8)) == 8:
        body = file.read(int.from_bytes(header[:4]) + 4)
        if header[4:] not in (b"zTXt", b"iTXt", b"tEXt", b"iCCP"):
            kept += header, body
    return io.BytesIO(b"".join(kept))
