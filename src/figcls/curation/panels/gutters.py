"""Cut a region at a gutter: a strip of background with a panel's worth of content on either side."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from figcls.curation.panels.shapes import Box, Shape, find_shapes, size, turned, window
from figcls.curation.panels.sides import THUMBNAIL, Side, line_art_parts, parts_on_colour, pictures_part

PAPER = 225
"""Backgrounds lighter than this are paper."""


def cut_at_gutter(grey: np.ndarray, smallest: int, in_compound: bool) -> list[Box]:
    """The two parts at the best gutter of `grey` (H, W), each trimmed to its content, or none."""
    thumbnail = not in_compound and max(grey.shape) < THUMBNAIL
    for level in _backgrounds(grey):
        on_paper = level > PAPER
        ink = _ink(grey, level)
        shapes, letters = find_shapes(grey, ink, smallest, on_paper)
        cuts = []
        for gap, axis, boxes in _gaps(ink, shapes, smallest):
            a, b = (_side(ink, box, axis, shapes, letters) for box in boxes)
            if not on_paper:
                parts = parts_on_colour(a, b, gap, smallest, level < 20, thumbnail)
            else:
                parts = pictures_part(a, b) or (not thumbnail and line_art_parts(a, b, gap, ink, smallest, in_compound))
            if parts:
                # Labels stay with their chart because they lie nearer to it, and a letter opens a panel.
                opens = a.letter and b.letter and b.letter[axis] - b.box[axis] < size(b.letter)[1] / 2
                cuts.append(((gap + 1) * (5 if opens else 1), boxes))
        if cuts:
            return max(cuts)[1]
    return []


def _backgrounds(grey: np.ndarray) -> list[int]:
    """The grey levels of the plain lines that cross the region: the margin's, then paper, black and any other."""
    lines = np.concatenate([grey.mean(axis)[np.ptp(grey, axis) < 60] for axis in (0, 1)]).round().astype(int)
    groups = lines[lines > PAPER], lines[lines < 20], lines[(lines >= 20) & (lines <= PAPER)]
    levels = [int(np.bincount(group).argmax()) for group in groups if len(group)]
    levels.sort(key=lambda level: np.abs(grey[[0, -1]].astype(int) - level).mean() > 10)
    crowded_paper = not len(groups[0]) and np.median(grey[::4, ::4]) > 240
    return [255, *levels] if crowded_paper else levels


def _ink(grey: np.ndarray, level: int) -> np.ndarray:
    """The pixels that differ from a background. Scanned or compressed paper is less even than a black or a tint."""
    contrast = np.maximum(grey, level) - np.minimum(grey, level)
    ink = contrast > (28 if level > PAPER else 14)
    for axis in (0, 1):
        # JPEG ringing speckles a narrow gutter beside a strong edge, and the specks would join the neighbours.
        mean = contrast.mean(axis)
        beside_edge = (ndimage.maximum_filter1d(mean, 9) > 90) & (ndimage.maximum_filter1d(ink.mean(axis), 9) > 0.7)
        ink &= ~np.expand_dims(beside_edge & (mean < 18) & (contrast.max(axis) < 85), axis)
    return ink


def _runs(flags: np.ndarray) -> list[list[int]]:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def _gaps(ink: np.ndarray, shapes: list[Shape], smallest: int) -> Iterator[tuple[int, int, list[Box]]]:
    """Each strip that crosses no shape: its width, its axis and the boxes of the ink on either side."""
    for axis, plane in enumerate((ink, ink.T)):
        height, width = plane.shape
        counts = plane.sum(0)
        free = np.ones(width, bool)
        for shape in shapes:
            free[shape.box[axis] : shape.box[axis + 2]] = False
        blank = free & (counts <= height // 200)
        strips = _runs(blank)
        for start, stop in _runs(free):
            # In a crowded figure the labels of neighbours overlap, so the emptiest line has to do.
            x = start + int(counts[start:stop].argmin())
            if start > 0 and stop < width and not blank[x] and counts[x] < 0.05 * height:
                strips.append([x, x])
        filled = np.flatnonzero(~blank)
        first, last = plane.argmax(1), width - 1 - plane[:, ::-1].argmax(1)
        inked = plane.any(1)
        for start, stop in strips:
            if not len(filled) or start - filled[0] < smallest or filled[-1] - stop < smallest:
                continue
            before, after = np.flatnonzero(inked & (first < start)), np.flatnonzero(inked & (last >= stop))
            if len(before) and len(after) and min(np.ptp(before), np.ptp(after)) >= smallest:
                a = int(filled[0]), int(before[0]), start, int(before[-1]) + 1
                b = stop, int(after[0]), int(filled[-1]) + 1, int(after[-1]) + 1
                yield stop - start, axis, [turned(a, axis), turned(b, axis)]


def _side(ink: np.ndarray, box: Box, axis: int, shapes: list[Shape], letters: list[Box]) -> Side:
    held = [shape for shape in shapes if box[axis] <= (shape.box[axis] + shape.box[axis + 2]) / 2 < box[axis + 2]]
    for letter in letters:
        height, offset = size(letter)[1], (letter[0] - box[0], letter[1] - box[1])
        if (
            0 <= offset[axis] < 1.5 * height < 0.4 * size(box)[axis]
            and 0 <= offset[1 - axis] < 0.4 * size(box)[1 - axis]
            and window(ink, (*box[:2], *letter[2:])).sum() < 1.25 * window(ink, letter).sum()
            and not _in_a_column(letter, letters)
        ):
            return Side(box, axis, held, letter)
    return Side(box, axis, held, None)


def _in_a_column(letter: Box, letters: list[Box]) -> bool:
    """A column of lone characters of one size numbers the rows of a table or the ticks of an axis."""
    height = size(letter)[1]
    return any(
        abs(x0 - letter[0]) < height and 0 < abs(y0 - letter[1]) < 4.5 * height and abs(y1 - y0 - height) < height / 6
        for x0, y0, _, y1 in letters
    )
