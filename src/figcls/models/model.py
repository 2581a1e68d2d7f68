"""A trained model: extractors, a classifier and its calibration. It is tensors and formulas; an engine runs it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from figcls.features.feature_set import Blocks, FeatureSet
from figcls.learners.calibration import Temperature
from figcls.models.classifiers.base import Classifier
from figcls.models.classifiers.fusion import Fusion
from figcls.models.novelty import Novelty
from figcls.registry import Spec, classifiers, construct


class Model(nn.Module):
    """Blocks of `features` -> (n, classes) calibrated probabilities. `about` says what it was trained on."""

    def __init__(
        self,
        classes: Sequence[str],
        features: FeatureSet,
        classifier: Spec,
        novelty: Spec | None,
        about: dict[str, Any],
    ) -> None:
        super().__init__()
        self.classes = list(classes)
        self.about = about
        self.specs: dict[str, Any] = {"classifier": classifier, "novelty": novelty}
        self.features = features
        self.classifier: Classifier = classifiers.build(classifier, classes=self.classes)
        self.calibration = Temperature()
        self.novelty: Novelty | None = construct(Novelty, "novelty", novelty) if novelty else None

    def forward(self, blocks: Blocks) -> Tensor:
        return self.calibration(self.classifier(blocks))

    def for_classes(self, classes: Sequence[str]) -> "Model":
        """A model that is not yet fitted, with the same extractors and other classes."""
        return Model(classes, self.features, about=self.about, **self.specs).to(self.features.device).eval()

    def on_device(self, blocks: Blocks) -> Blocks:
        return {name: block.to(self.features.device) for name, block in blocks.items()}

    def fusions(self) -> list[Fusion]:
        return [part for part in self.classifier.modules() if isinstance(part, Fusion) and len(part.seen) > 1]

    def fused_columns(self, blocks: Blocks) -> Blocks:
        """Each dense block as the first classifier that reads it sees it, after its learners."""
        fused: Blocks = {}
        for fusion in self.fusions():
            fused |= {name: chain(blocks[name]) for name, chain in fusion.chains.items() if name not in fused}
        return {name: block for name, block in fused.items() if not block.is_sparse}

    @torch.no_grad()
    def embed(self, blocks: Blocks) -> Tensor:
        """(n, D) on the CPU: the block that judges novelty, or else the fused columns, or else the scores."""
        blocks = self.on_device(blocks)
        columns = [blocks[self.novelty.block]] if self.novelty else list(self.fused_columns(blocks).values())
        return torch.cat(columns or [self.classifier(blocks).nan_to_num(neginf=0)], dim=1).cpu()
