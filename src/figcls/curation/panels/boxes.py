"""Boxes in pixels."""

from collections.abc import Iterable

import numpy as np

Box = tuple[int, int, int, int]
"""x0, y0, x1, y1, of which the last two are exclusive."""


def ink_box(ink: np.ndarray) -> Box:
    """The box around what is true in a mask, or the whole mask if nothing is."""
    rows, columns = ink.max(1), ink.max(0)
    left, top = int(columns.argmax()), int(rows.argmax())
    return left, top, len(columns) - int(columns[::-1].argmax()), len(rows) - int(rows[::-1].argmax())


def scaled(box: Iterable[float], across: float, down: float) -> Box:
    x0, y0, x1, y1 = map(float, box)
    return round(x0 * across), round(y0 * down), round(x1 * across), round(y1 * down)


def in_reading_order(boxes: Iterable[Box]) -> list[Box]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box[1]):
        if rows and box[1] < min(other[1] + other[3] for other in rows[-1]) / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    return [box for row in rows for box in sorted(row)]


def moved(box: Box, x: int, y: int) -> Box:
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y


def shorter_side(box: Box) -> int:
    return min(box[2] - box[0], box[3] - box[1])
