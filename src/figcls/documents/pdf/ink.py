"""What stands on a page besides captions: marks that may belong to a figure, and text that cannot.

Marks come from a coarse rendering and not from the PDF's objects, of which many are white, clipped or covered.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from figcls.documents.pdf.captions import Caption
from figcls.documents.pdf.prose import LONG_LINE, MARGIN, Prose, paragraphs
from figcls.documents.pdf.text import Line, Page
from figcls.runtime.boxes import Box, area, grown, overlap_x, overlap_y, share_inside, union

FAINTEST = 12
"""Grey levels by which ink differs from its paper."""
FRAME, COLUMN = 3, 250  # points: the thickest frame, and the widest of two columns


@dataclass
class Ink:
    graphics: list[Box]
    """Connected marks that are not text."""
    labels: list[Box]
    """Lines of text that may be part of a figure."""
    barriers: list[Box]
    """Paragraphs and captions, which no figure overlaps."""


def read_ink(
    grey: np.ndarray, template: np.ndarray | None, page: Page, captions: Sequence[Caption], prose: Prose
) -> Ink:
    """`grey` is the page at one pixel a point, and `template` another page of the document."""
    ink, barriers = grey < 255 - FAINTEST, [caption.box for caption in captions]
    visible = [line for line in page.lines if ink[_cells(line.box)].any()]
    in_margin, furniture = _margins(page), [line.box for line in page.lines if line.furniture]
    graphics = [
        box
        for box in _without_frames(grey, _marks(ink, visible), visible, barriers)
        if not (in_margin(box) or _is_banner(box, furniture) or _recurs(box, grey, template))
    ]
    taken = {line for caption in captions for line in caption.lines}
    lines = [line for line in visible if not line.furniture and line not in taken and not in_margin(line.box)]
    holders, labels = [box for box in graphics if min(box[2] - box[0], box[3] - box[1]) > 10], []
    for block in paragraphs(lines):
        box = union(line.box for line in block)
        is_text = _is_paragraph(block, prose) or _is_heading(block, page, prose, holders)
        if len(block) < 6 and any(_is_just_over(box, caption.box) for caption in captions if caption.label):
            is_text &= not any(_is_just_over(graphic, box) for graphic in holders)  # or it is the figure's key
        if is_text and block[0].style.turns == page.turns and not any(share_inside(box, own) > 0.9 for own in holders):
            barriers.append(box)
        else:
            labels += [line.box for line in block]
    graphics = [box for box in graphics if not any(share_inside(box, grown(other, 3)) > 0.8 for other in barriers)]
    return Ink(graphics, labels, barriers)


def _is_paragraph(block: Sequence[Line], prose: Prose) -> bool:
    wordy = [line for line in block if len(re.findall(r"[a-z]{3,}", line.text)) >= 4 and len(line.text) > LONG_LINE]
    wide = [line for line in wordy if line.box[2] - line.box[0] > 0.7 * min(prose.width, COLUMN)]
    body = [line.box[2] - line.box[0] for line in wide if prose.is_body(line)]
    return len(body) > 1 or any(abs(width - prose.width) < 25 for width in body) or len(wide) > max(2, 0.6 * len(block))


def _is_heading(block: Sequence[Line], page: Page, prose: Prose, graphics: Sequence[Box]) -> bool:
    """Or the last words of a paragraph. They start where a column does, and have no graphic beside them."""
    first, (left, _, right, _) = block[0], block[0].box
    if round(block[-1].box[0]) not in prose.margins[page.index % 2] or len(re.findall("[A-Za-z]", first.text)) < 5:
        return False
    like_body = first.style.size > prose.size - 0.6 and (first.style.bold or first.style.font[:5] == prose.font[:5])
    end = left + 0.8 * min(prose.width, COLUMN)
    return like_body and not any(overlap_y(box, first.box) > 0 and right - 5 < box[0] < end for box in graphics)


def _is_just_over(upper: Box, lower: Box) -> bool:
    return -2 < lower[1] - upper[3] < 30 and overlap_x(upper, lower) > 0


def _margins(page: Page) -> Callable[[Box], bool]:
    """A test of whether a box is level with the running heads."""
    height = page.size[1]
    heads = [line.box for line in page.lines if line.furniture and line.style.turns == page.turns]
    top = max((box[3] for box in heads if box[3] < MARGIN * height and box[2] - box[0] > 30), default=0)
    bottom = min((box[1] for box in heads if box[1] > (1 - MARGIN) * height and box[2] - box[0] > 30), default=height)
    return lambda box: box[3] < top + 8 or box[1] > bottom - 4 or (box[1] < top - 2 and box[3] < top + 25)


def _is_banner(box: Box, furniture: Sequence[Box]) -> bool:
    """A tab or strip that a running head stands on."""
    return min(box[2] - box[0], box[3] - box[1]) < 45 and any(share_inside(line, box) > 0.8 for line in furniture)


def _recurs(box: Box, grey: np.ndarray, template: np.ndarray | None) -> bool:
    """Whether it is a logo, a rule or a tab, near the edge, that another page has in the same place."""
    height, width = grey.shape
    if (
        template is None
        or template.shape != grey.shape
        or share_inside(box, (width / 8, height / 7, width * 7 / 8, height * 0.9)) == 1
    ):
        return False
    own, other = grey[_cells(box)].astype(int), template[_cells(box)]
    return (
        bool((abs(own - other) < FAINTEST)[own < 255 - FAINTEST].mean() > 0.7) if own.min() < 255 - FAINTEST else False
    )


def _marks(ink: np.ndarray, lines: Sequence[Line]) -> list[Box]:
    """The boxes of the connected pieces of ink, less those that are letters."""
    pieces = ndimage.find_objects(ndimage.label(ink, np.ones((3, 3)))[0])
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in pieces], float).reshape(-1, 4)
    text = np.zeros(ink.shape, bool)
    for line in lines:
        text[_cells(grown(line.box, 0.25 * line.style.size))] = True
    left, top, right, bottom = boxes.astype(int).T
    letters = text[top, left] & text[bottom - 1, right - 1] & text[top, right - 1] & text[bottom - 1, left]
    letters &= text[(top + bottom) // 2, (left + right) // 2]
    return [tuple(box) for box in boxes[~letters].tolist()]


def _without_frames(grey: np.ndarray, marks: list[Box], lines: Sequence[Line], captions: Sequence[Box]) -> list[Box]:
    """A frame or a tint around a figure and its caption gives way to what it holds."""
    for caption in captions:
        frames = [box for box in marks if share_inside(caption, box) > 0.9 and area(box) > 1.05 * area(caption)]
        if frame := min(frames, key=area, default=None):
            paper = int(np.median(grey[_cells(caption)].max(axis=1)))
            ink, inside = np.zeros(grey.shape, bool), _cells(grown(frame, -FRAME))
            ink[inside] = abs(grey[inside].astype(int) - paper) > FAINTEST
            for rows in (slice(None, 6), slice(-6, None)):  # rounded corners
                ink[inside][rows, :6] = ink[inside][rows, -6:] = False
            ink[_cells(grown(caption, 2))] = False
            marks = [box for box in marks if box not in frames and share_inside(box, frame) < 1] + _marks(ink, lines)
    return marks


def _cells(box: Box) -> tuple[slice, slice]:
    left, top, right, bottom = (max(0, value) for value in box)
    return slice(int(top), math.ceil(bottom)), slice(int(left), math.ceil(right))
