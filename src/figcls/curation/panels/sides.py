"""Whether the two sides of a gutter are panels, or parts of one figure: a chart and its legend, a blot's rows."""

from dataclasses import dataclass

import numpy as np

from figcls.curation.panels.shapes import Box, Kind, Shape, area, aspect, size

THUMBNAIL = 360
"""Line art is not cut in a figure smaller than this: its parts would be too small to read."""


@dataclass(frozen=True)
class Side:
    """What lies on one side of a possible cut. Depths are measured along `axis`, away from the cut."""

    box: Box
    axis: int
    shapes: list[Shape]
    letter: Box | None
    """The lone letter in its top left corner."""

    @property
    def depth(self) -> int:
        return size(self.box)[self.axis]

    @property
    def body(self) -> int:
        """The depth of its deepest shape."""
        return max((size(shape.box)[self.axis] for shape in self.shapes), default=0)

    def covered(self, *kinds: Kind, stretch: float = 4) -> float:
        """The share taken by shapes of these kinds, leaving out long strips such as an ECG's leads."""
        return sum(area(s.box) for s in self.shapes if s.kind in kinds and aspect(s.box) < stretch) / area(self.box)

    @property
    def pictured(self) -> bool:
        return self.covered("picture", stretch=3) > 0.15

    @property
    def charted(self) -> bool:
        return self.pictured or self.covered("picture", "chart") > 0.3

    @property
    def drawn(self) -> bool:
        return self.charted or self.covered("picture", "chart", "drawing") > 0.25


def pictures_part(a: Side, b: Side) -> bool:
    """Two photographs on paper part at any gutter."""
    return a.pictured and b.pictured and not _rows_of_a_blot(a, b)


def line_art_parts(a: Side, b: Side, gap: int, ink: np.ndarray, smallest: int, in_compound: bool) -> bool:
    """Whether two sides on paper are panels. The weaker their shapes, the wider the gap must be."""
    depth = min(a.depth, b.depth)
    if a.letter and b.letter:
        low, high = sorted((size(a.letter)[1], size(b.letter)[1]))
        # In plain writing, a stray digit can pass for a letter.
        if (
            (a.shapes or b.shapes or gap >= high)
            and high < 1.5 * low
            and depth > max(1.5 * smallest, 0.3 * a.body, 0.3 * b.body)
        ):
            return True
    if _rows_of_a_blot(a, b) or _joined_by_arrow(a, b, ink, smallest):
        return False
    under_one_letter = in_compound and a.letter is not None and b.letter is None and depth < 5 * smallest
    if max(ink.shape) < THUMBNAIL and not (a.pictured or b.pictured) and (under_one_letter or depth < THUMBNAIL / 3):
        return False
    if a.charted and b.charted and depth > 0.33 * max(a.body, b.body):
        return True
    for one, other in ((a, b), (b, a)):
        # Labels and legends are shallow beside what they describe.
        if one.pictured and gap:
            separate = (in_compound and not under_one_letter) or other.shapes or gap > 0.05 * one.body
            needed = 0.25 if other.drawn else 0.45 if separate else 0.7
        elif one.charted and not under_one_letter and (b.letter or gap >= 0.02 * one.body):
            needed = 0.45 if other.drawn or b.letter else 0.8
        else:
            continue
        if other.depth > needed * one.body:
            return True
    if under_one_letter or depth < max(2 * smallest, 0.2 * a.depth, 0.2 * b.depth):
        return False
    if a.drawn and b.drawn:
        return gap >= (0.03 if in_compound else 0.06) * depth
    if depth <= 3 * smallest:
        return False
    if a.drawn or b.drawn:
        return gap >= (0.08 if in_compound else 0.2) * depth or b.letter is not None
    return in_compound and gap >= 0.25 * depth


def _rows_of_a_blot(a: Side, b: Side) -> bool:
    """Wide strips, one close above the other."""
    if a.axis == 0 or not a.shapes or not b.shapes:
        return False
    upper = max((shape.box for shape in a.shapes), key=lambda box: box[3])
    lower = min((shape.box for shape in b.shapes), key=lambda box: box[1])
    aligned = abs(upper[0] - lower[0]) + abs(upper[2] - lower[2]) < 0.1 * size(upper)[0]
    wide = all(size(box)[0] > 2.5 * size(box)[1] for box in (upper, lower))
    return aligned and wide and lower[1] - upper[3] < 0.06 * size(upper)[0]


def _joined_by_arrow(a: Side, b: Side, ink: np.ndarray, smallest: int) -> bool:
    """A thin line runs most of the way from one side's shapes to the other's, as between the boxes of a flowchart."""
    if not a.shapes or not b.shapes or a.pictured or b.pictured:
        return False
    start, stop = max(s.box[a.axis + 2] for s in a.shapes), min(s.box[a.axis] for s in b.shapes)
    if stop - start < smallest / 3:
        return False
    shares = (ink.T if a.axis else ink)[:, start:stop].mean(1)
    line = shares[shares > 0.7]
    return bool(0 < len(line) < 0.05 * len(shares) and line.sum() > 0.25 * shares.sum())


def parts_on_colour(a: Side, b: Side, gap: int, smallest: int, on_black: bool, thumbnail: bool) -> bool:
    """Whether two sides of a dark or coloured gutter are panels."""
    if not gap or min(*size(a.box), *size(b.box)) < 1.2 * smallest:
        return False
    if min(side.covered("picture", "cell", stretch=5) for side in (a, b)) > 0.1:
        # A table's rules and a chart's grid are thin, and have only writing between them.
        pictures = a.covered("picture", stretch=5) + b.covered("picture", stretch=5) > 0.2
        wide_enough = gap >= max(3, smallest / 10) or (pictures and not thumbnail and (on_black or gap >= 2))
        return wide_enough and min(a.depth, b.depth) > 0.25 * max(a.body, b.body)
    # A scan's own black merges with a black gutter, and leaves only the outline of the anatomy.
    filled = min(side.covered("drawing", stretch=2.5) + side.covered("picture", "cell") for side in (a, b))
    return filled > (0.25 if on_black else 0.5) and min(a.depth, b.depth) > 80
