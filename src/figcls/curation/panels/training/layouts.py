"""Where the lettered parts of a composed figure lie."""

import random
from itertools import accumulate, pairwise

from figcls.curation.panels.boxes import Box

GRIDS = {(1, 2): 8, (2, 1): 5, (1, 3): 5, (3, 1): 3, (2, 2): 8, (2, 3): 4, (3, 2): 4, (1, 4): 1, (4, 1): 1}
GRIDS |= {(3, 3): 2, (2, 4): 1, (4, 2): 1, (4, 3): 1, (3, 4): 1, (4, 4): 1, (5, 3): 1, (5, 4): 1}
"""Rows and columns, with how often each is used."""


def spans(start: float, stop: float, weights: list[float], gap: float) -> list[tuple[int, int]]:
    ends = [start + (stop + gap - start) * end / sum(weights) for end in accumulate(weights, initial=0)]
    return [(round(a), max(round(a) + 4, round(b - gap))) for a, b in pairwise(ends)]


def grid(box: Box, rows: int, columns: int, gaps: tuple[float, float]) -> list[Box]:
    across = spans(box[0], box[2], [1] * columns, gaps[0])
    return [(x0, y0, x1, y1) for y0, y1 in spans(box[1], box[3], [1] * rows, gaps[1]) for x0, x1 in across]


def uneven(box: Box, count: int, gap: float, rng: random.Random, rows: bool | None = None) -> list[Box]:
    """Cut into rows or columns of unequal size, and those again the other way."""
    if count == 1:
        return [box]
    width, height = box[2] - box[0], box[3] - box[1]
    rows = rng.random() < (0.85 if height > 0.7 * width else 0.25) if rows is None else rows
    even = (count * (1.3 * height / width if rows else width / height / 1.3)) ** 0.5
    parts = min(count, max(2, round(even * rng.uniform(0.7, 1.4))))
    counts = [1] * parts
    for _ in range(count - parts):
        counts[min(rng.sample(range(parts), 2), key=lambda part: counts[part] + 2 * rng.random())] += 1
    cells = []
    weights = [rng.uniform(0.55, 1.45) for _ in counts]
    for (a, b), own in zip(spans(box[rows], box[2 + rows], weights, gap), counts, strict=True):
        cells += uneven((box[0], a, box[2], b) if rows else (a, box[1], b, box[3]), own, gap, rng, not rows)
    return cells
