"""Rectangles on a page, in points, with y running down."""

from collections.abc import Iterable

from figcls.documents.records import Box


def union(boxes: Iterable[Box]) -> Box:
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


def share_inside(a: Box, b: Box) -> float:
    """How much of `a` lies in `b`."""
    return max(0, overlap_x(a, b)) * max(0, overlap_y(a, b)) / (area(a) or 1)


def turned(box: Box, turns: int, size: tuple[float, float]) -> Box:
    """Where a box lies once its page, of that width and height, is turned clockwise by so many right angles."""
    width, height = size
    for _ in range(turns % 4):
        box, width, height = (height - box[3], box[0], height - box[1], box[2]), height, width
    return box
