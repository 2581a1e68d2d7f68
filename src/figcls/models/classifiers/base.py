"""The classifier contract, and the one routine that every cross-validation goes through."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from figcls.data.splits import folds as draw_folds
from figcls.features.feature_set import Blocks, take
from figcls.models.recipe import block_names
from figcls.registry import Spec, classifiers
from figcls.runtime.console import Advance, no_progress
from figcls.runtime.cores import side_by_side

UNLABELLED = -1
WORTH_THREADS, ROWS_AT_ONCE = 2000, 25_000
"""LibSVM has one thread, so large splits run side by side, as long as their training rows together fit in memory."""


class Classifier(nn.Module):
    """Fitted on named blocks. `forward(blocks)` gives scores (n, classes), of which the highest is the answer.

    `y` holds positions in `classes`, or UNLABELLED. Some classes may not occur in it: their score is −∞.
    Rows with equal `groups` belong together, and a negative group marks drawn examples.
    """

    contract = "classifier"
    held_out: Tensor | None = None
    """Out-of-fold scores of the training rows, if `fit` gets them as a by-product."""
    second_blocks: frozenset[str] = frozenset()
    """Costly blocks that `forward` can do without, and that count only for the figures that it is `unsure` of."""

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self.classes = list(classes)

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        raise NotImplementedError

    def unsure(self, scores: Tensor) -> Tensor:
        """(n,) bool, from the scores that `forward` gave without the `second_blocks`."""
        return scores.new_zeros(len(scores), dtype=torch.bool)


def fitted(spec: Spec, classes: Sequence[str], blocks: Blocks, y: Tensor, groups: Tensor) -> Classifier:
    """A new classifier, fitted on the device that `y` is on."""
    classifier = classifiers.build(spec, classes=classes).to(y.device)
    classifier.fit(blocks, y, groups)
    return classifier


Split = tuple[Tensor, Tensor]
"""The numbers of the rows to fit on, and of the rows to score."""


def score_splits(
    spec: Spec,
    classes: Sequence[str],
    blocks: Blocks,
    y: Tensor,
    groups: Tensor,
    splits: Sequence[Split],
    advance: Advance = no_progress,
) -> list[Tensor]:
    """The scores of each split, from a new classifier: whatever sees labels is fitted inside the split."""
    own = {name: blocks[name] for name in block_names(spec)} or blocks
    unlabelled = (y == UNLABELLED).nonzero()[:, 0]

    def score(split: Split) -> Tensor:
        train, test = torch.cat([split[0], unlabelled]), split[1]
        scores = fitted(spec, classes, take(own, train), y[train], groups[train])(take(own, test))
        advance(1)
        return scores

    rows = max((len(train) for train, _ in splits), default=0)
    return list(side_by_side(score, splits, ROWS_AT_ONCE // rows if rows >= WORTH_THREADS else 1))


def out_of_fold(
    spec: Spec,
    classes: Sequence[str],
    blocks: Blocks,
    y: Tensor,
    groups: Tensor,
    folds: Tensor,
    advance: Advance = no_progress,
) -> Tensor:
    """(n, classes) each labelled row's scores from a classifier that saw no row of its fold.

    With a single fold there is nothing to fit on, and all scores are zero.
    """
    labelled = y != UNLABELLED
    masks = [labelled & (folds == fold) for fold in folds[labelled].unique()]
    splits = [((labelled & ~mask).nonzero()[:, 0], mask.nonzero()[:, 0]) for mask in masks if len(masks) > 1]
    result = torch.zeros(len(y), len(classes), device=y.device)
    for (_, test), scores in zip(splits, score_splits(spec, classes, blocks, y, groups, splits, advance), strict=True):
        result[test] = scores
    return result


def grouped_folds(y: Tensor, groups: Tensor, count: int, seed: int = 0) -> Tensor:
    """(n,) the fold of each labelled row. No group is parted."""
    labelled = y != UNLABELLED
    labels, keys = ([str(value) for value in column[labelled].tolist()] for column in (y, groups))
    folds = torch.as_tensor(np.asarray(draw_folds(labels, keys, count, seed)), device=y.device)
    return torch.full_like(y, -1).masked_scatter(labelled, folds.long())
