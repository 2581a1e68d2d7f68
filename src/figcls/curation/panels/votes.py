"""From the detector's votes to the boxes on which its cells agree."""

import torch
from torch import Tensor

from figcls.curation.panels.detector import CELLS, centres, reaches

LEAST_SUPPORT = 0.35
LEAST_AGREEMENT = 0.55
"""The IoU from which a vote counts towards a box."""
MOST_OVERLAP = 0.3
"""Of two panels, as a share of the smaller."""


def count_votes(outputs: Tensor) -> list[tuple[list[float], float]]:
    """One figure's boxes, as shares of its sides, each with its support: the mean agreement of the cells within it."""
    points, reach = centres(outputs.device).flatten(1).T, reaches(outputs[None])[0].flatten(1).T
    votes, inside = torch.cat([points - reach[:, :2], points + reach[:, 2:]], 1), outputs[0].sigmoid().flatten()
    rows, columns = torch.arange(CELLS**2) // CELLS, torch.arange(CELLS**2) % CELLS
    boxes = votes[(rows % 2 == 0) & (columns % 4 == rows % 4) & (inside > 0.5)]
    points, reach, votes, inside = (own[(rows + columns) % 2 == 0] for own in (points, reach, votes, inside))
    nearness = 1 / (reach + 0.03)  # a cell knows best the side that it is close to
    for _ in range(2):
        weights = (_ious(boxes, votes) - LEAST_AGREEMENT).clamp(min=0) * inside + 1e-12
        boxes = weights @ (votes * nearness) / (weights @ nearness)
    (x, y), (left, top, right, bottom) = points.T.contiguous(), boxes.T[..., None]
    within = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
    support = (within * _ious(boxes, votes) * inside).sum(1) / within.sum(1).clamp(min=1)
    overlaps = _shared(boxes, boxes) / torch.minimum(_areas(boxes), _areas(boxes)[:, None])
    found = []
    while len(support) and support.max() > LEAST_SUPPORT:
        best = support.argmax()
        found.append((boxes[best].clamp(0, 1).tolist(), float(support[best])))
        support[overlaps[best] > MOST_OVERLAP] = 0
    return found


def _areas(boxes: Tensor) -> Tensor:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def _shared(a: Tensor, b: Tensor) -> Tensor:
    """The area that each box of `a` shares with each of `b`. torchvision has this, but takes a second to import."""
    ours, theirs = a.T[..., None], b.T.contiguous()
    width, height = (torch.minimum(ours[i + 2], theirs[i + 2]).sub_(torch.maximum(ours[i], theirs[i])) for i in (0, 1))
    return width.clamp_(min=0).mul_(height.clamp_(min=0))


def _ious(a: Tensor, b: Tensor) -> Tensor:
    shared = _shared(a, b)
    return shared.div_((_areas(a)[:, None] + _areas(b)).sub_(shared))
