"""Bring a decoded figure to the size at which an extractor sees it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from figcls.data.images.memory import decoding
from figcls.data.images.pixels import in_mode
from figcls.data.images.reader import Source, open_plain

REDUCED = 384
"""For views up to this size, a large file may be decoded at a fraction of its size, with sides no shorter than this."""
BLANK = 16
"""A pixel within this many grey levels of the border's is blank. JPEG noise stays below it."""


@dataclass(frozen=True)
class View:
    """The size and shape to give a figure. No view crops content away."""

    size: int | None
    """The side of the square in pixels. None keeps the figure's own size."""
    fit: Literal["stretch", "pad"] = "stretch"
    """`pad` keeps the aspect ratio and fills the rest with the border's colour."""
    trim: bool = False
    """Whether blank margins are cut first."""


@decoding()
def open_views(source: Source, views: Collection[View], data: bytes | None = None) -> dict[View, Tensor]:
    """Several views of one image, each the same whichever others are asked for. `data` is the file's content."""
    floors = {view: REDUCED if view.size and view.size <= REDUCED else None for view in views}
    decoded = {floor: open_plain(source, at_least=floor, data=data) for floor in set(floors.values())}
    return {view: render(decoded[floor], view) for view, floor in floors.items()}


def render(image: Image.Image, view: View) -> Tensor:
    """A grey or RGB image as a uint8 tensor (3, size, size)."""
    if view.trim:
        image = _trim(image)
    if view.size:
        square = (view.size, view.size)
        if view.fit == "pad":
            width, height = (max(1, round(side * view.size / max(image.size))) for side in image.size)
            small = in_mode(_resize(image, (width, height)), "RGB")
            image = ImageOps.pad(small, square, color=tuple(_border(np.asarray(small)).tolist()))
        else:
            image = _resize(image, square)
    return torch.from_numpy(np.array(in_mode(image, "RGB"))).permute(2, 0, 1)


def _resize(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2.0)


def _border(pixels: np.ndarray) -> np.ndarray:
    """The median value along the four edges."""
    return np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0).astype(int)


def _trim(image: Image.Image) -> Image.Image:
    grey = in_mode(image, "L")
    background = int(_border(np.asarray(grey)))
    content = grey.point([abs(level - background) > BLANK for level in range(256)]).getbbox()
    return image.crop(content) if content else image
