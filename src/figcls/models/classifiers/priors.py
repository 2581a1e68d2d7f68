"""Members of a stack that need no labels, because they know the ImageCLEF classes from descriptions.

A user's class shares the evidence of the codes that it is named after. For any other class they have none.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from figcls.data.descriptions import codes_meant_by
from figcls.data.taxonomy import CLASS_NAMES
from figcls.features.feature_set import Blocks
from figcls.models.classifiers.base import Classifier
from figcls.registry import Spec

CODES = sorted(CLASS_NAMES)
LOOKS = Path(__file__).parents[1] / "weights" / "looks"
"""A file for each network: its text encoder's vectors of every code's `looks`."""
TEMPERATURE = 0.01


class Named(Classifier):
    """For one block with a column for each code. `scale` brings the scores to the size of the other members'."""

    meant: Tensor

    def __init__(self, classes: Sequence[str], blocks: Mapping[str, Sequence[Spec]], scale: float = 1.0) -> None:
        super().__init__(classes)
        (self.block,), self.scale = blocks, scale
        self.register_buffer("meant", torch.empty(0, dtype=torch.bool))

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        meant = [[code in codes for code in CODES] for codes in map(codes_meant_by, self.classes)]
        self.meant = torch.tensor(meant, device=y.device)
        self.held_out = self(blocks)

    def by_code(self, X: Tensor) -> Tensor:
        return X

    def forward(self, blocks: Blocks) -> Tensor:
        return (self.scale * self.by_code(blocks[self.block]))[:, None].where(self.meant, -torch.inf).amax(2)


class ZeroShot(Named):
    """For the embeddings of `network`: how near each is to the nearest phrases of a code. Most networks have none."""

    phrases: Tensor
    owners: Tensor

    def __init__(
        self, classes: Sequence[str], blocks: Mapping[str, Sequence[Spec]], network: str, scale: float = 1.0
    ) -> None:
        super().__init__(classes, blocks, scale)
        self.file = LOOKS / f"{Path(network).name}.safetensors"
        for name in ("phrases", "owners"):
            self.register_buffer(name, torch.empty(0))

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        looks = load_file(self.file) if self.file.exists() else {}
        vectors = [looks.get(code, torch.zeros(1, blocks[self.block].shape[1])) for code in CODES]
        self.phrases = torch.cat(vectors).float().to(y.device)
        self.owners = torch.repeat_interleave(y.new_tensor([len(own) for own in vectors]))
        super().fit(blocks, y, groups)

    def by_code(self, X: Tensor) -> Tensor:
        weights = (F.normalize(X) @ self.phrases.T / TEMPERATURE).double().exp()
        scores = TEMPERATURE * weights.new_zeros(len(X), len(CODES)).index_add_(1, self.owners, weights).log().float()
        return scores - scores.mean(1, keepdim=True)
