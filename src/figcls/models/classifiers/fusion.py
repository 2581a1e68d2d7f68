"""Early fusion: reduce each block, join the columns, and classify them with one head."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from figcls.errors import FigclsError
from figcls.features.feature_set import Blocks
from figcls.learners.base import Chain, fit_labelled
from figcls.models.classifiers.base import UNLABELLED, Classifier
from figcls.registry import Spec, learners


class Fusion(Classifier):
    """`blocks` gives each block its learners. `joint` learners then act on the joined columns, and `head` scores."""

    seen: Tensor

    def __init__(
        self, classes: Sequence[str], blocks: Mapping[str, Sequence[Spec]], head: Spec, joint: Sequence[Spec] = ()
    ) -> None:
        super().__init__(classes)
        self.chains = {name: Chain(steps) for name, steps in blocks.items()}
        self.blocks = nn.ModuleList(self.chains.values())
        self.joint = Chain(joint)
        self.head = learners.build(head)
        self.register_buffer("seen", torch.empty(0, dtype=torch.long))

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        self.seen = y[y != UNLABELLED].unique()
        y = torch.where(y == UNLABELLED, y, torch.searchsorted(self.seen, y))  # learners get classes without gaps
        if len(self.seen) > 1:
            X = _join([chain.fit(blocks[name], y, groups) for name, chain in self.chains.items()])
            fit_labelled(self.head, self.joint.fit(X, y, groups), y, groups)
            self.held_out = None if self.head.held_out is None else self._widen(self.head.held_out)

    def forward(self, blocks: Blocks) -> Tensor:
        if len(self.seen) < 2:
            return self._widen(torch.zeros(len(next(iter(blocks.values()))), len(self.seen), device=self.seen.device))
        return self._widen(self.head(self.joint(_join([chain(blocks[name]) for name, chain in self.chains.items()]))))

    def _widen(self, scores: Tensor) -> Tensor:
        """From the classes that were seen to all."""
        return scores.new_full((len(scores), len(self.classes)), -torch.inf).index_copy_(1, self.seen, scores)


def _join(matrices: list[Tensor]) -> Tensor:
    return matrices[0] if len(matrices) == 1 else torch.cat([matrix.to_dense() for matrix in matrices], dim=1)


class Logits(Classifier):
    """For a network trained by gradient, whose one block already holds a score for each class."""

    def __init__(self, classes: Sequence[str], blocks: Mapping[str, Sequence[Spec]]) -> None:
        super().__init__(classes)
        if len(blocks) != 1:
            raise FigclsError(
                f"A network that is trained is the model's only block, and these are {', '.join(blocks)}."
            )
        (self.block,) = blocks

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        """The network has done the learning."""

    def forward(self, blocks: Blocks) -> Tensor:
        return blocks[self.block]
