"""Run 4: first choose a branch, then a class within it."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import torch
from torch import Tensor, nn

from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError
from figcls.features.feature_set import Blocks, take
from figcls.models.classifiers.base import UNLABELLED, Classifier
from figcls.registry import Spec, classifiers

HOW = "Give each branch its classes, by name or pattern: '+model.branches={scans:[CT*,MR*],charts:[bar,pie]}'."


class Hierarchy(Classifier):
    """One `member` classifier tells the branches apart, and one more works inside each branch.

    `branches` lists each branch's classes. Without it, ImageCLEF's classes are parted into D and G. A class's score is
    the smaller of two leads, its branch's and its own within the branch, so only the chosen class's is positive.
    """

    branch_of: Tensor

    def __init__(self, classes: Sequence[str], member: Spec, branches: Mapping[Any, Any] | None = None) -> None:
        super().__init__(classes)
        names = [_branch(label, branches) for label in classes]
        order = sorted(set(names))
        self.register_buffer("branch_of", torch.tensor([order.index(name) for name in names]), persistent=False)
        self.top = classifiers.build(member, classes=order)
        self.inside = nn.ModuleList(classifiers.build(member, classes=classes) for _ in order)

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        branch = torch.where(y == UNLABELLED, y, self.branch_of[y])
        self.top.fit(blocks, branch, groups)
        for index, classifier in enumerate(self.inside):
            rows = ((branch == index) | (y == UNLABELLED)).nonzero()[:, 0]
            classifier.fit(take(blocks, rows), y[rows], groups[rows])  # type: ignore[operator]

    def forward(self, blocks: Blocks) -> Tensor:
        inside = torch.stack([_leads(classifier(blocks)) for classifier in self.inside]).amax(0)
        return torch.minimum(_leads(self.top(blocks))[:, self.branch_of], inside)


def _leads(scores: Tensor) -> Tensor:
    """Each score less the best of the others in its row. A class with no rival leads by a fixed amount."""
    top = torch.nn.functional.pad(scores, (0, 1), value=-torch.inf).topk(2).values
    leads = scores - torch.where(scores == top[:, :1], top[:, 1:], top[:, :1])
    return leads.nan_to_num(nan=-torch.inf, posinf=2, neginf=-torch.inf)


def _branch(label: str, branches: Mapping[Any, Any] | None) -> str:
    if branches is None:
        if label not in CLASS_NAMES:
            raise FigclsError(f"The class {label!r} is not one of ImageCLEF's, so its branch is unknown. {HOW}")
        return label[0]
    matches = [
        name
        for name, patterns in branches.items()
        if any(label == str(pattern) or fnmatchcase(label, str(pattern)) for pattern in _as_list(patterns))
    ]
    if len(matches) != 1:
        raise FigclsError(f"The class {label!r} is in {len(matches)} branches, and must be in exactly one. {HOW}")
    return matches[0]


def _as_list(patterns: Sequence[str]) -> Sequence[str]:
    return [patterns] if isinstance(patterns, str | int) else patterns
