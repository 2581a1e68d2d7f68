"""Move the sides of a detected box to where the picture shows them: into a gutter, or onto a seam."""

from collections.abc import Callable
from itertools import product

import numpy as np

from figcls.curation.panels.boxes import Box, ink_box, moved

PAPER = 235
"""Lighter pixels are not ink."""
LEEWAY, LEAST_LEEWAY = 0.05, 9
"""How far the detector may be off: a share of the box's side, and at least so many pixels."""
FARTHEST = 4
"""Times that."""
STEP, SEAM = 10, 0.45
"""Along a seam, that share of the neighbouring pixels differ by that many grey levels."""
WIDEST_GAP, MOST_GROWTH = 14, 0.15
"""Writing belongs to a chart that is within so many pixels, if it adds no more than that share to its side."""


def fit_boxes(grey: np.ndarray, boxes: list[Box]) -> list[Box]:
    boxes = list(boxes)
    for number, box in enumerate(boxes):
        boxes[number] = _trimmed(grey, _each_side(grey, box, boxes[:number] + boxes[number + 1 :], _snapped))
    for number, box in enumerate(boxes):
        if (grey[box[1] : box[3], box[0] : box[2]] < PAPER).mean() < 0.8:
            boxes[number] = _each_side(grey, box, boxes[:number] + boxes[number + 1 :], _grown)
    return boxes


def _each_side(grey: np.ndarray, box: Box, others: list[Box], move: Callable[..., int]) -> Box:
    """Turn the picture so that each side in turn is the far one, and `move` that."""
    sides = list(box)
    for side in (1, 3, 0, 2):
        axis, backwards = side % 2, side < 2
        start, stop = sides[1 - axis], sides[3 - axis]
        lines = (grey if axis else grey.T)[:, start:stop]
        taken = np.zeros(len(lines), bool)
        for other in others:
            taken[other[axis] : other[axis + 2]] |= min(stop, other[3 - axis]) - max(start, other[1 - axis]) > 2
        length = sides[axis + 2] - sides[axis]
        if backwards:
            sides[side] = len(lines) - move(lines[::-1], taken[::-1], len(lines) - sides[side], length)
        else:
            sides[side] = move(lines, taken, sides[side], length)
    return sides[0], sides[1], sides[2], sides[3]


def _snapped(lines: np.ndarray, taken: np.ndarray, end: int, length: int) -> int:
    """`lines` run parallel to the side, from the inside out, and the box ends before the line `end`.

    With no gutter or seam near the side, it goes on outwards, where no other panel is, rather than cut a picture.
    """
    leeway = max(LEAST_LEEWAY, round(LEEWAY * length))
    free = min([FARTHEST * leeway, *np.flatnonzero(taken[end:])[:1]])
    first, last, margin = max(1, end - min(leeway, length // 3)), end + leeway + free, lines.shape[1] // 25
    near = lines[first - 1 : last, margin : lines.shape[1] - margin].astype(np.int16)
    near = np.pad(near, ((0, int(last > len(lines))), (0, 0)), constant_values=255)
    places = first + np.arange(len(near) - 1)
    away = np.where(places < end, 2, 1) * abs(places - end) / leeway  # too much is better than too little
    blank, seams = are_blank(near[1:]), _seams(near)
    for reached in (places < end + leeway, places < last):
        if (blank & reached).any():
            return int(places[blank & reached][away[blank & reached].argmin()])
        if (seams * reached).max() > SEAM:
            return _before_gutter(lines, int(places[((seams - 0.1 * away) * reached).argmax()]), 2 * leeway)
    return end


def _before_gutter(lines: np.ndarray, end: int, widest: int) -> int:
    """A gutter of black or of a colour has two seams, and the box ends at the inner one."""
    near = lines[max(0, end - widest) : end][::-1].astype(np.int16)
    flat = _evenness(near) > 0.97
    width = int(flat.argmin())
    is_seam = width and (abs(near[min(width + 1, len(near) - 1)] - near[width // 2]) > 3 * STEP).mean() > SEAM
    return end - width if is_seam else end


def _grown(lines: np.ndarray, taken: np.ndarray, end: int, length: int) -> int:
    """Over the labels that stand beside it, if they end well before another panel."""
    most = max(2 * WIDEST_GAP, round(MOST_GROWTH * length))
    room = min([most + WIDEST_GAP, *np.flatnonzero(taken[end:])[:1]])
    inked = np.flatnonzero((lines[end : end + room] < PAPER).any(1))
    gaps = np.diff([-1, *inked, room if end + room < len(lines) else room + WIDEST_GAP]) - 1
    grown, widest = end, 0
    for line, before, after in zip(inked, gaps, gaps[1:], strict=False):
        if (widest := max(widest, before)) > WIDEST_GAP or line >= most:
            break
        if after > widest:
            grown = end + int(line) + 1
    return grown


def _trimmed(grey: np.ndarray, box: Box) -> Box:
    return moved(ink_box(grey[box[1] : box[3], box[0] : box[2]] < PAPER + 10), *box[:2])


def are_parted(grey: np.ndarray, boxes: list[Box]) -> bool:
    """Whether the picture itself shows most of the cuts: by an even line, or by a seam that stands out."""
    shown = []
    for box, axis in product(boxes, (0, 1)):
        end, start, stop = box[axis + 2], box[1 - axis], box[3 - axis]
        if any(other[axis] > (box[axis] + end) / 2 and other[axis + 2] > end for other in boxes):
            near = (grey if axis else grey.T)[max(0, end - WIDEST_GAP) : end + WIDEST_GAP, start:stop].astype(np.int16)
            is_even, seams = _evenness(near).max() > 0.99, _seams(near)
            shown.append(is_even or seams.max() > np.median(seams) + SEAM / 2)
    return 2 * sum(shown) > len(shown)


def are_blank(lines: np.ndarray) -> np.ndarray:
    """Whether each line of pixels is paper, but for a speck."""
    return (lines < PAPER).mean(1) < 0.008


def _seams(lines: np.ndarray) -> np.ndarray:
    """The share of each line's pixels that differ from the next line's. `lines` must be signed."""
    return (abs(np.diff(lines, axis=0)) > STEP).mean(1)


def _evenness(lines: np.ndarray) -> np.ndarray:
    """The share of each line's pixels that have its usual tone."""
    return (abs(lines - np.median(lines, 1, keepdims=True)) <= 2 * STEP).mean(1)
