"""What stands on a background: large connected shapes, each of some kind, and lone letters that may name panels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

Box = tuple[int, int, int, int]
"""x0, y0, x1, y1, so that `box[axis]` and `box[axis + 2]` are its ends along x (axis 0) or y (axis 1)."""

Kind = Literal["picture", "chart", "drawing", "bar", "cell"]
"""A bar is a block of flat colour. A cell is a light block on a dark ground with nothing but writing in it."""


def window(pixels: np.ndarray, box: Box) -> np.ndarray:
    return pixels[box[1] : box[3], box[0] : box[2]]


def size(box: Box) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


def area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def aspect(box: Box) -> float:
    return max(size(box)) / min(size(box))


def turned(box: Box, axis: int) -> Box:
    """A box found in the transposed image (axis 1), in the coordinates of the image itself."""
    return (box[1], box[0], box[3], box[2]) if axis else box


@dataclass(frozen=True)
class Shape:
    box: Box
    kind: Kind


def find_shapes(grey: np.ndarray, ink: np.ndarray, smallest: int, on_paper: bool) -> tuple[list[Shape], list[Box]]:
    """The shapes in `ink` (H, W) that could be the body of a panel, and the boxes of the lone letters."""
    labels, _ = ndimage.label(ink, np.ones((3, 3)))
    shapes, letters = [], []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        box = (columns.start, rows.start, columns.stop, rows.stop)
        width, height = size(box)
        if min(width, height) >= smallest:
            shapes.append(Shape(box, _kind(window(grey, box), window(labels, box) == label, on_paper)))
        elif max(7, smallest / 5) <= height <= smallest and 0.15 < width / height < 1.4 and _alone(ink, box):
            letters.append(box)
    # A legend's frame is small beside its chart, and an icon beside a photograph.
    least = max((area(shape.box) / (25 if shape.kind == "picture" else 10) for shape in shapes), default=0)
    return [shape for shape in shapes if area(shape.box) > least], letters


def _alone(ink: np.ndarray, box: Box) -> bool:
    """Whether a mark has no neighbour on its line, as the letters of a word have."""
    x0, y0, x1, y1 = box
    reach = (y1 - y0) // 2
    return ink[y0:y1, max(x0 - reach, 0) : x1 + reach].sum() < 1.25 * window(ink, box).sum()


def _kind(grey: np.ndarray, mask: np.ndarray, on_paper: bool) -> Kind:
    height, width = grey.shape
    if mask.mean() > 0.75:
        if not on_paper:
            return "cell" if _only_writing(grey) else "picture"
        middle = grey[height // 6 : -height // 6, width // 6 : -width // 6]
        toned, tint = is_toned(grey), middle.mean() > 200
        if middle.std() < (2.5 if middle.mean() > 20 else 1) or (height > 1.3 * width and not (toned or tint)):
            return "bar"
        if toned or (mask.mean() > 0.95 and not tint):
            return "picture"
    # Axes and frames are straight lines nearly as long as the shape, both across and down.
    across = (mask[1:] | mask[:-1]).mean(1).max()
    down = (mask[:, 1:] | mask[:, :-1]).mean(0).max()
    return "chart" if on_paper and min(across, down) > 0.8 else "drawing"


def _only_writing(grey: np.ndarray) -> bool:
    inner = grey[3:-3, 3:-3]
    if np.median(inner[::3, ::3]) < 200 or is_toned(inner):
        return False
    marks = ndimage.find_objects(ndimage.label(inner < 200, np.ones((3, 3)))[0])
    return all(inner[mark].size < 0.08 * inner.size for mark in marks)


def is_toned(grey: np.ndarray, most_paper: float = 0.4) -> bool:
    """Whether a patch is a photograph or scan, as against line art on paper, areas of flat colour or rows of bars."""
    sample = grey[::3, ::3].astype(np.int16)
    here = sample[:-1, :-1]
    down, across = np.abs(sample[1:, :-1] - here), np.abs(sample[:-1, 1:] - here)
    flat = (down + across == 0) & (here > 20)
    low, high = sorted((down.mean(), across.mean()))
    return bool((sample >= 235).mean() < most_paper and flat.mean() < 0.3 and high < 3 * low + 3)
