"""From the detector's votes to the boxes on which its cells agree."""

import torch
from torch import Tensor
from torchvision.ops import box_area, box_iou

from figcls.curation.panels.detector import CELLS, centres, reaches

LEAST_SUPPORT = 0.3
MOST_OVERLAP = 0.3


def count_votes(logits: Tensor) -> list[tuple[list[float], float]]:
    """One figure's boxes, as shares of its sides, each with the mean agreement of the cells within it."""
    points, reach = centres(logits.device).flatten(1).T, reaches(logits[None])[0].flatten(1).T
    votes, inside = torch.cat([points - reach[:, :2], points + reach[:, 2:]], 1), logits[0].sigmoid().flatten()
    sparse = torch.zeros(CELLS, CELLS, dtype=torch.bool)
    sparse[::3, ::3] = True
    boxes = votes[sparse.flatten() & (inside > 0.5)]
    nearness = 1 / (reach + 0.03)
    for _ in range(2):
        weights = (box_iou(boxes, votes) - 0.55).clamp(min=0) * inside + 1e-12
        boxes = weights @ (votes * nearness) / (weights @ nearness)
    within = ((points >= boxes[:, None, :2]) & (points <= boxes[:, None, 2:])).all(2)
    support = (within * box_iou(boxes, votes) * inside).sum(1) / within.sum(1).clamp(min=1)
    ious, areas = box_iou(boxes, boxes), box_area(boxes)
    overlaps = ious / (1 + ious) * (areas + areas[:, None]) / torch.minimum(areas, areas[:, None])
    found = []
    while len(support) and support.max() > LEAST_SUPPORT:
        best = support.argmax()
        found.append((boxes[best].clamp(0, 1).tolist(), float(support[best])))
        support[overlaps[best] > MOST_OVERLAP] = 0
        support[best] = 0
    return found
