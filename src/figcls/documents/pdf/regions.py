"""Give each caption of a page the marks of its figure."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from figcls.documents.pdf.captions import Caption
from figcls.documents.pdf.ink import Ink
from figcls.runtime.boxes import Box, area, overlap_x, overlap_y, union

SIDES = ("above", "right", "left", "below")
"""Where a figure lies from its caption, the most usual first."""
LEAST_AREA, LEAST_SIDE = 1200, 14  # points
GRAPHIC_GAP, LABEL_GAP, CAPTION_GAP = 60, 16, 110
"""The widest blank between a figure and a further graphic of it, a further line of its text, and its caption."""

Choice = tuple[str, list[Box]]
"""A side, and the graphics that face the caption there."""


def find_regions(ink: Ink, captions: Sequence[Caption]) -> dict[Caption, Box]:
    """The figures that lie on the page of their captions."""
    ink = _without_tables(ink, [caption.box for caption in captions if not caption.label])
    chosen = _choose_sides(ink, [caption for caption in captions if caption.label])
    beside = sorted((c for c, (side, _) in chosen.items() if side in ("left", "right")), key=lambda c: c.box[1])
    stacked = [(upper, lower) for upper, lower in pairwise(beside) if overlap_x(upper.box, lower.box) > 0]
    cuts = [_cut_between(a.box, b.box, union(chosen[a][1] + chosen[b][1]), ink) for a, b in stacked]
    for caption in beside:
        top = max((cut[1] for cut in cuts if cut[1] < caption.box[1] + 15), default=0)
        bottom = min((cut[1] for cut in cuts if cut[1] >= caption.box[1] + 15), default=1e4)
        side, seeds = chosen[caption]
        chosen[caption] = side, [box for box in seeds if top < box[1] < bottom] or seeds
    regions: dict[Caption, Box] = {}
    for caption, (side, seeds) in chosen.items():
        others = [regions.get(other) or union(own) for other, (_, own) in chosen.items() if other is not caption]
        start = min(seeds, key=lambda box: _gap(box, caption.box) - area(box) ** 0.5)
        regions[caption] = _grow(start, ink, [*ink.barriers, *cuts, *others, *_behind(caption.box, side)], seeds)
    return regions


def _choose_sides(ink: Ink, captions: Sequence[Caption]) -> dict[Caption, Choice]:
    """A caption that has only one choice takes it first, which leaves its neighbours fewer."""
    solid = list(filter(_is_solid, ink.graphics))
    views = {c: [(side, _in_view(solid, ink.barriers, c.box, side)) for side in SIDES] for c in captions}
    chosen: dict[Caption, Choice] = {}
    taken: set[Box] = set()

    def choices(caption: Caption) -> list[Choice]:
        free = ((side, [box for box in seen if box not in taken]) for side, seen in views[caption])
        return [(side, boxes) for side, boxes in free if _is_figure(boxes, caption.box, side)]

    def turn(caption: Caption) -> tuple[bool, int, int]:
        own = choices(caption)
        return len(own) != 1, -caption.strength, SIDES.index(own[0][0]) if own else len(SIDES)

    while views:
        caption = min(views, key=turn)
        own = choices(caption)
        del views[caption]
        if own:
            side, boxes = max(own, key=lambda choice: _merit(choice[1], caption.box, choice[0]))
            chosen[caption] = side, _nearer(boxes, caption, side, list(views))
            taken |= set(chosen[caption][1])
        elif len(words := _in_view(ink.labels, ink.barriers, caption.box, "above")) > 3:  # as in a sequence
            nearest = min(words, key=lambda box: _gap(box, caption.box))
            chosen |= {caption: ("above", [nearest])} if _gap(nearest, caption.box) < 2 * LABEL_GAP else {}
    return chosen


def lone_region(ink: Ink, captions: Sequence[Caption], taken: Sequence[Box]) -> Box | None:
    """The largest figure on a page that has no caption there."""
    ink = _without_tables(ink, [caption.box for caption in captions if not caption.label])
    free = [
        box
        for box in ink.graphics
        if _is_solid(box) and not any(_cross(box, other) for other in [*taken, *ink.barriers])
    ]
    if not free:
        return None
    region = _grow(max(free, key=area), ink, [*ink.barriers, *taken], free)
    return region if area(region) > 12 * LEAST_AREA else None


def _cut_between(upper: Box, lower: Box, column: Box, ink: Ink) -> Box:
    """The blank between two figures that stand one over the other, each level with the top or foot of its caption."""
    marks = sorted((box for box in [*ink.graphics, *ink.labels] if overlap_x(box, column) > 0), key=lambda box: box[1])
    blanks, reached = [(-1.0, (upper[3] + lower[1]) / 2)], 0.0
    for box in marks:
        middle = (reached + box[1]) / 2
        if box[1] > reached and upper[1] + 15 < middle < lower[1] + 15:
            level = min(abs(reached - upper[3]), abs(box[1] - lower[1])) < 12
            blanks.append((box[1] - reached + 30 * level, middle))
        reached = max(reached, box[3])
    return column[0], max(blanks)[1] - 2.1, column[2], max(blanks)[1] + 2.1


def _nearer(seeds: Sequence[Box], caption: Caption, side: str, rivals: Sequence[Caption]) -> list[Box]:
    """Of figures side by side, or one over the other beside their captions, each keeps what faces its own."""
    shared = overlap_x if side in ("above", "below") else overlap_y
    level = [other.box for other in rivals if shared(other.box, caption.box) < 0]
    return [
        box
        for box in seeds
        if all(
            shared(box, other) <= shared(box, caption.box) or _gap(box, other) > _gap(box, caption.box) + 20
            for other in level
        )
    ] or list(seeds)


def _in_view(boxes: Sequence[Box], barriers: Sequence[Box], caption: Box, side: str) -> list[Box]:
    """The boxes straight on that side of a caption, with no text in between."""
    left, top, right, bottom = caption
    seen = []
    for box in boxes:
        if side in ("above", "below"):
            near, far = (box[3], top) if side == "above" else (bottom, box[1])
            facing = overlap_x(box, (left - 15, top, max(right, left + 120), bottom)) > 0
            between = min(box[0], right - 5), near, max(box[2], left + 5), far
        else:
            near, far = (box[2], left) if side == "left" else (right, box[0])
            facing = overlap_y(box, (left, top - 25, right, bottom + 25)) > 0
            between = near, max(box[1], top), far, min(box[3], bottom)
        if (
            facing
            and far > near - 8
            and not any(_cross(between, o) or _cross(box, o, 8) for o in barriers if o != caption)
        ):
            seen.append(box)
    return seen


def _is_figure(boxes: Sequence[Box], caption: Box, side: str) -> bool:
    if not boxes:
        return False
    whole = union(boxes)
    large = area(whole) > LEAST_AREA and min(whole[2] - whole[0], whole[3] - whole[1]) > LEAST_SIDE
    return large and _gap(whole, caption) < CAPTION_GAP * (1.5 if side == "above" else 1)


def _merit(boxes: Sequence[Box], caption: Box, side: str) -> float:
    whole = union(boxes)
    return {"above": 60, "below": 0}.get(side, 25) - _gap(whole, caption) / 2 + min(area(whole) ** 0.5, 120) / 2


def _behind(caption: Box, side: str) -> list[Box]:
    """What lies past a caption is not of its figure. What lies beside it may be, if it is set into a corner."""
    return {"above": [(-1e4, caption[3] + 12, 1e4, 1e4)], "below": [(-1e4, -1e4, 1e4, caption[1] - 12)]}.get(side, [])


def _grow(start: Box, ink: Ink, barriers: Sequence[Box], seeds: Sequence[Box]) -> Box:
    """Take in the nearest mark, again and again, as long as the box then crosses no barrier."""
    boxes = np.array([*ink.graphics, *ink.labels])
    known = set(seeds)
    reach = [
        2 * GRAPHIC_GAP if box in known else GRAPHIC_GAP if _is_solid(box) else 0 if _is_rule(box) else LABEL_GAP
        for box in ink.graphics
    ]
    letters = [LABEL_GAP * (2.5 if box[2] - box[0] < 18 else 1) for box in ink.labels]  # a panel's letter stands apart
    reaches, region = np.array(reach + letters), np.array(start)
    walls = np.array([box for box in barriers if not _cross(start, box, 4)]).reshape(-1, 4)
    while True:
        grown = np.hstack([np.minimum(boxes[:, :2], region[:2]), np.maximum(boxes[:, 2:], region[2:])])
        gaps = np.maximum(boxes[:, :2] - region[2:], region[:2] - boxes[:, 2:]).max(1)
        shared = np.minimum(grown[:, None, 2:], walls[:, 2:]) - np.maximum(grown[:, None, :2], walls[:, :2])
        open_ = (grown != region).any(1) & ~(shared > 4).all(2).any(1)
        boxes, reaches, grown, gaps = boxes[open_], reaches[open_], grown[open_], gaps[open_]
        level = np.minimum(boxes[:, 3], region[3]) - np.maximum(boxes[:, 1], region[1]) > LEAST_SIDE
        if not (near := gaps <= np.where(level & (reaches == GRAPHIC_GAP), 2 * GRAPHIC_GAP, reaches)).any():
            return tuple(region.tolist())
        region = grown[np.where(near, gaps, np.inf).argmin()]


def _without_tables(ink: Ink, captions: Sequence[Box]) -> Ink:
    """A table runs down from its caption to its last rule of the same width and the notes under that."""
    tables = []
    for caption in captions:
        below = sorted(
            (
                box
                for box in ink.graphics
                if box[1] > caption[1] - 8 and overlap_x(box, caption) > 0 and box[2] - box[0] > 60
            ),
            key=lambda box: box[1],
        )
        over = [
            box for box in [*ink.graphics, *ink.labels] if overlap_x(box, caption) > 0 and 0 <= caption[1] - box[3] < 20
        ]
        if not below or below[0][1] - caption[3] > (14 if over else 40):
            continue
        table = union(
            [caption, *(box for box in ink.graphics if abs(box[1] - below[0][1]) < 2 and _gap(box, below[0]) < 20)]
        )
        if any(_cross((table[0], caption[3], table[2], table[3]), other) for other in ink.barriers if other != caption):
            continue
        for box in sorted([*ink.graphics, *ink.labels], key=lambda box: box[1]):
            if box[3] > table[3] and overlap_x(box, table) > 0:
                tall = box[3] - box[1] > 30
                if box[1] - table[3] > (2 if tall else 14):
                    break
                table = table[0], table[1], table[2], box[3]
        tables.append(table)
    graphics, labels = (
        [box for box in own if not any(_cross(box, table, 0) for table in tables)] for own in (ink.graphics, ink.labels)
    )
    return Ink(graphics, labels, ink.barriers + tables)


def _is_solid(box: Box) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) > 4


def _is_rule(box: Box) -> bool:
    return max(box[2] - box[0], box[3] - box[1]) > 150


def _cross(a: Box, b: Box, slack: float = 2) -> bool:
    return overlap_x(a, b) > slack and overlap_y(a, b) > slack


def _gap(a: Box, b: Box) -> float:
    return max(0, -overlap_x(a, b), -overlap_y(a, b))
