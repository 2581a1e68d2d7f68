"""Figures from what a Python program has in hand: paths, Pillow images, bytes, open files, arrays and tensors."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from figcls.data.figure import Figure
from figcls.data.images.pixels import from_samples, to_bytes
from figcls.errors import FigclsError

CHANNELS = 1, 3, 4


def as_figures(images: Any, captions: Any, fulltexts: Any) -> list[Figure]:
    """Each argument is one item, many, or None."""
    given = {"images": images, "captions": captions, "fulltexts": fulltexts}
    lists = {name: [value] if _is_one(value) else list(value) for name, value in given.items() if value is not None}
    if len({len(values) for values in lists.values()}) != 1:
        counts = ", ".join(f"{len(values)} {name}" for name, values in lists.items()) or "nothing"
        raise FigclsError(f"Give images, captions or fulltexts, one of each a figure. These are {counts}.")
    count = len(next(iter(lists.values())))
    figures = []
    for index, (image, *texts) in enumerate(zip(*(lists.get(name, [None] * count) for name in given), strict=True)):
        caption, fulltext = (text if isinstance(text, str) else None for text in texts)  # pandas' NaN is no text
        name = os.fspath(image) if isinstance(image, str | os.PathLike) else str(index)
        figures.append(Figure(name, _source(image), caption=caption, fulltext=fulltext))
    return figures


def _is_one(value: Any) -> bool:
    if isinstance(value, str | bytes | bytearray | memoryview) or hasattr(value, "read"):
        return True
    return not isinstance(value, Iterable) or getattr(value, "ndim", 1) in (2, 3)


def _source(image: Any) -> Path | Image.Image | bytes | None:
    if isinstance(image, str | os.PathLike):
        return Path(image).expanduser()
    if image is None or isinstance(image, Image.Image):
        return image
    if hasattr(image, "read"):
        if getattr(image, "closed", False) or "b" not in str(getattr(image, "mode", "b")):
            raise FigclsError("An image's file must be open for reading bytes, as by open(path, 'rb').")
        if getattr(image, "seekable", bool)():
            image.seek(0)  # it may just have been written, or read before
        image = image.read()
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if hasattr(image, "detach"):
        image = image.detach().cpu()
        return _from_array((image.float() if image.is_floating_point() else image).numpy(), channels_first=True)
    if isinstance(image, np.ndarray):
        return _from_array(image, channels_first=False)
    raise FigclsError(
        f"An image is a path, a Pillow image, bytes, a file, an array or a tensor, not {type(image).__name__}."
    )


def _from_array(samples: np.ndarray, channels_first: bool) -> Image.Image:
    """`channels_first` decides where both the first and the last axis could be the channels."""
    shape = samples.shape
    if samples.ndim == 3 and shape[0] in CHANNELS and (channels_first or shape[2] not in CHANNELS):
        samples = samples.transpose(1, 2, 0)
    elif samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] not in CHANNELS or not samples.size or samples.dtype.kind not in "biuf":
        raise FigclsError(
            f"An image is numbers of the shape (H, W), (H, W, C) or (C, H, W), with 1, 3 or 4 channels, not {shape} "
            f"of {samples.dtype}. Give a stack of grey images as a list."
        )
    if samples.dtype != np.uint8 and samples.min() >= 0:
        if samples.max() <= 1 and samples.dtype.kind in "bf":
            samples = to_bytes(samples.astype(np.float32))
        elif samples.max() <= 255 and samples.dtype != np.uint16 and (samples == samples.round()).all():
            samples = samples.astype(np.uint8)
    return from_samples(samples[..., :3], samples[..., 3] if samples.shape[2] == 4 else None)
