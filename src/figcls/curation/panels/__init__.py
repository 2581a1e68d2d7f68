"""Split a compound figure into its panels, by cutting it in two again and again at a gutter or a seam."""

import numpy as np
from PIL import Image

from figcls.curation.panels.gutters import cut_at_gutter
from figcls.curation.panels.seams import cut_at_seam
from figcls.curation.panels.shapes import Box, window

WORKING_SIDE = 1200
"""Larger figures are reduced by a whole factor to at most this. A gutter that the reduction blurs remains as a seam."""

WEAKEST_SEAM = {"nothing": 0.55, "gutter": 0.65, "seam": 0.4}
"""By the cut that made the region: where some panels touch, others are likely to."""


def split_panels(image: Image.Image) -> list[Box]:
    """The panels' boxes (x0, y0, x1, y1) in reading order. A single figure gives one box, the whole image."""
    factor = -(-max(image.size) // WORKING_SIDE)
    grey = np.asarray(image.convert("L").reduce(factor))
    smallest = max(24, round(0.05 * max(grey.shape)))
    pending, panels = [((0, 0, grey.shape[1], grey.shape[0]), "nothing")], []
    while pending:
        box, cut_at = pending.pop()
        region = window(grey, box)
        if parts := cut_at_gutter(region, smallest, in_compound=cut_at != "nothing"):
            pending += [(_within(box, part), "gutter") for part in parts]
        elif parts := cut_at_seam(region, smallest, WEAKEST_SEAM[cut_at]):
            pending += [(_within(box, part), "seam") for part in parts]
        else:
            panels.append(box)
    return [
        (x0 * factor, y0 * factor, min(x1 * factor, image.width), min(y1 * factor, image.height))
        for x0, y0, x1, y1 in _reading_order(panels)
    ]


def _within(box: Box, part: Box) -> Box:
    return box[0] + part[0], box[1] + part[1], box[0] + part[2], box[1] + part[3]


def _reading_order(boxes: list[Box]) -> list[Box]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box[1]):
        if rows and box[1] < min(other[1] + other[3] for other in rows[-1]) / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    return [box for row in rows for box in sorted(row)]
