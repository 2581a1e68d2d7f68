"""Rectangles on a page or in a picture, with y running down."""

from collections.abc import Iterable
from typing import TypeVar

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Number = TypeVar("Number", bound=float)


def union(boxes: Iterable[tuple[Number, Number, Number, Number]]) -> tuple[Number, Number, Number, Number]:
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)


def area(box: Box) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def grown(box: Box, by: float) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def overlap_x(a: Box, b: Box) -> float:
    """The width that two boxes share. Where they are apart, it is less the gap between them."""
    return min(a[2], b[2]) - max(a[0], b[0])


def overlap_y(a: Box, b: Box) -> float:
    return min(a[3], b[3]) - max(a[1], b[1])


def shared_area(a: Box, b: Box) -> float:
    return max(0, overlap_x(a, b)) * max(0, overlap_y(a, b))


def iou(a: Box, b: Box) -> float:
    """Intersection over union."""
    return shared_area(a, b) / (area(a) + area(b) - shared_area(a, b) or 1)


def share_inside(a: Box, b: Box) -> float:
    """How much of `a` lies in `b`."""
    return shared_area(a, b) / (area(a) or 1)


def turned(box: Box, turns: int, size: tuple[float, float]) -> Box:
    """Where a box lies once its page, of that width and height, is turned clockwise by so many right angles."""
    width, height = size
    for _ in range(turns % 4):
        box, width, height = (height - box[3], box[0], height - box[1], box[2]), height, width
    return box
