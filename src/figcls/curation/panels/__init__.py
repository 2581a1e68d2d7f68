"""Split a compound figure into its panels, by cutting it in two again and again at a gutter or a seam."""

import numpy as np
from PIL import Image

from figcls.curation.panels.gutters import cut_at_gutter
from figcls.curation.panels.seams import cut_at_seam
from figcls.curation.panels.shapes import Box, window

WORKING_SIDE = 1200
"""Larger figures are reduced by a whole factor to at most this. A gutter that the reduction blurs remains as a seam."""


def split_panels(image: Image.Image) -> list[Box]:
    """The panels' boxes (x0, y0, x1, y1) in reading order. A single figure gives one box, the whole image."""
    factor = -(-max(image.size) // WORKING_SIDE)
    grey = np.asarray(image.convert("L").reduce(factor))
    smallest = max(24, round(0.05 * max(grey.shape)))
    pending, panels = [(0, 0, grey.shape[1], grey.shape[0])], []
    while pending:
        box = pending.pop()
        region = window(grey, box)
        in_compound = region.size < grey.size
        parts = cut_at_gutter(region, smallest, in_compound) or cut_at_seam(region, smallest, in_compound)
        if parts:
            pending += [(box[0] + x0, box[1] + y0, box[0] + x1, box[1] + y1) for x0, y0, x1, y1 in parts]
        else:
            panels.append(box)
    return [
        (x0 * factor, y0 * factor, min(x1 * factor, image.width), min(y1 * factor, image.height))
        for x0, y0, x1, y1 in _reading_order(panels)
    ]


def _reading_order(boxes: list[Box]) -> list[Box]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box[1]):
        if rows and box[1] < min(other[1] + other[3] for other in rows[-1]) / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    return [box for row in rows for box in sorted(row)]
