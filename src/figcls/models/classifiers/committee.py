"""Classifiers that combine the answers of other classifiers: runs 6 and 10, and the viewpoint paper's vote."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from figcls.features.feature_set import Blocks
from figcls.learners.calibration import Platt
from figcls.models.classifiers.base import UNLABELLED, Classifier, grouped_folds, out_of_fold
from figcls.registry import Spec, classifiers


class Likelihood(Classifier):
    """Gives `member`'s scores as class likelihoods, by Platt's sigmoids fitted on out-of-fold scores.

    With `softmax`, the scores are taken to be logs of probabilities already.
    """

    def __init__(
        self,
        classes: Sequence[str],
        member: Spec,
        folds: Annotated[int, Field(ge=2)] = 3,
        balance: float = 0.0,
        softmax: bool = False,
    ) -> None:
        super().__init__(classes)
        self.member_spec, self.folds, self.softmax = member, folds, softmax
        self.member = classifiers.build(member, classes=classes)
        self.sigmoids = Platt(balance)

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        self.member.fit(blocks, y, groups)
        if self.softmax:
            return
        scores = out_of_fold(self.member_spec, self.classes, blocks, y, groups, grouped_folds(y, groups, self.folds))
        self.sigmoids.fit(scores[y != UNLABELLED], y[y != UNLABELLED])

    def forward(self, blocks: Blocks) -> Tensor:
        return self.member(blocks).softmax(1) if self.softmax else self.sigmoids(self.member(blocks))


class Committee(Classifier):
    """Fits every member on the same figures. Subclasses `combine` their scores (members, n, classes)."""

    def __init__(self, classes: Sequence[str], members: Mapping[str, Spec]) -> None:
        super().__init__(classes)
        self.members: dict[str, Classifier] = {
            name: classifiers.build(spec, classes=classes) for name, spec in members.items()
        }
        self.estimators = nn.ModuleList(self.members.values())

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        for member in self.members.values():
            member.fit(blocks, y, groups)

    def combine(self, scores: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, blocks: Blocks) -> Tensor:
        return self.combine(torch.stack([member(blocks) for member in self.members.values()]))


class LateFusion(Committee):
    """The log of the members' mean probabilities, where each member counts only for its `top` classes."""

    def __init__(self, classes: Sequence[str], members: Mapping[str, Spec], top: PositiveInt = 3) -> None:
        super().__init__(classes, members)
        self.top = top

    def combine(self, scores: Tensor) -> Tensor:
        probabilities = nn.functional.normalize(scores, p=1, dim=2)
        return ((probabilities * (_ranks(scores) < self.top)).mean(0) + 1e-3).log()


class Vote(Committee):
    """Each member gives `points` to its first, second, … class.

    Between classes with equal points, `ties` picks the one that the first member ranks higher, or the one with the
    larger summed likelihood (for members that give likelihoods).
    """

    def __init__(
        self,
        classes: Sequence[str],
        members: Mapping[str, Spec],
        points: Sequence[int] = (5, 3, 1),
        ties: Literal["first_member", "likelihood"] = "first_member",
    ) -> None:
        super().__init__(classes, members)
        self.points, self.ties = [*points, *[0] * len(classes)], ties

    def combine(self, scores: Tensor) -> Tensor:
        ranks = _ranks(scores)
        total = (scores.new_tensor(self.points)[ranks] * scores.isfinite()).sum(0)
        tie_break = scores.mean(0) if self.ties == "likelihood" else 1 - ranks[0] / len(self.classes)
        return total + 0.9 * tie_break  # worth less than a point


def _ranks(scores: Tensor) -> Tensor:
    """0 for the highest score along the last axis, 1 for the next, and so on."""
    return scores.argsort(dim=-1, descending=True, stable=True).argsort(dim=-1)
