"""The detector's loss, and its training."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from figcls.curation.panels.detector import centres, reaches
from figcls.curation.panels.training.examples import examples
from figcls.curation.panels.training.fitting import Fitting
from figcls.curation.panels.training.sources import Sources

BATCH = 16


def targets(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's distances to the sides of its panel, and its weight, which is 0 outside the panels.

    A figure's score counts its panels, whatever their size, so the cells of a small one weigh more.
    """
    points = centres(boxes.device)
    reach = torch.cat([points - boxes[:, :2, None, None], boxes[:, 2:, None, None] - points], 1)
    depth, owner = reach.amin(1).max(0)
    cells = torch.bincount(owner[depth > 0], minlength=len(boxes)).clamp(min=1)
    weight = (depth > 0) * cells[owner] ** -0.5
    return reach.gather(0, owner.expand(1, 4, -1, -1))[0].clamp(min=0), weight / weight.sum().clamp(min=1e-6)


def loss(outputs: Tensor, reach: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy for lying in a panel, and for each cell's vote one less its IoU, and the error of its sides."""
    voted = reaches(outputs)
    shared, *areas = ((r[:, :2] + r[:, 2:]).prod(1) for r in (torch.minimum(voted, reach), voted, reach))
    sides = F.smooth_l1_loss((voted + 0.02).log(), (reach + 0.02).log(), reduction="none", beta=0.1).mean(1)
    error = 1 - shared / (sum(areas) - shared + 1e-6) + 0.3 * sides
    inside = F.binary_cross_entropy_with_logits(outputs[:, 0], (weight > 0).float())
    return inside + 2 * (error * weight).sum() / len(outputs)


class Stream(IterableDataset):
    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        return ((image, *targets(boxes)) for image, boxes in examples(self.sources))


class DetectorFitting(Fitting):
    def train_dataloader(self) -> DataLoader:
        return DataLoader(Stream(self.sources), BATCH)

    def loss(self, batch: list[Tensor]) -> Tensor:
        logits = self.network(batch[0])
        with torch.autocast(self.device.type, enabled=False):
            return loss(logits, *batch[1:])
