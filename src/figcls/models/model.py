"""A trained model: extractors, a classifier and its calibration. It is tensors and formulas; an engine runs it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from figcls.features.feature_set import Blocks, FeatureSet
from figcls.learners.calibration import Temperature
from figcls.models.bad_cuts import BadCuts
from figcls.models.classifiers.base import Classifier
from figcls.models.classifiers.fusion import Fusion
from figcls.models.novelty import Novelty
from figcls.registry import Spec, classifiers, construct
from figcls.runtime.state import load_fitted


class Model(nn.Module):
    """Blocks of `features` -> (n, classes) calibrated probabilities. `about` says what it was trained on.

    A model may correct a `base` model, of which it then holds everything. Both read the same features.
    """

    def __init__(
        self,
        classes: Sequence[str],
        features: FeatureSet,
        classifier: Spec,
        novelty: Spec | None,
        about: dict[str, Any],
        bad_cuts: Spec | None = None,
        base: Spec | None = None,
    ) -> None:
        super().__init__()
        self.classes = list(classes)
        self.about = about
        self.specs: dict[str, Any] = {"classifier": classifier, "novelty": novelty, "bad_cuts": bad_cuts, "base": base}
        self.features = features
        self.bad_cuts: BadCuts | None = construct(BadCuts, "bad_cuts", bad_cuts) if bad_cuts else None
        learned = self.classes + (self.bad_cuts.classes if self.bad_cuts else [])
        self.classifier: Classifier = classifiers.build(classifier, classes=learned)
        self.calibration = Temperature()
        self.novelty: Novelty | None = construct(Novelty, "novelty", novelty) if novelty else None
        self.base: Model | None = Model(features=FeatureSet({}), **base) if base else None

    @property
    def root(self) -> "Model":
        """The model under all corrections."""
        return self.base.root if self.base else self

    @property
    def flags(self) -> list[str]:
        """What it can say of a figure besides its class."""
        return ["unfamiliar"] * bool(self.root.novelty) + ["doubtful_cut"] * bool(self.root.bad_cuts)

    def description(self) -> dict[str, Any]:
        """The arguments that build it again, besides the features."""
        return {"about": self.about, "classes": self.classes, **self.specs}

    def forward(self, blocks: Blocks) -> Tensor:
        return self.judge(blocks)["probabilities"]

    def judge(self, blocks: Blocks) -> dict[str, Tensor]:
        """The `probabilities`, the `flags`, and `unsure`: whether the root's `second_blocks` would have a say."""
        blocks = self.inputs(blocks)
        scores = self.classifier(blocks)
        probabilities = {"probabilities": self.calibration(scores[:, : len(self.classes)])}
        if self.base:
            return {name: blocks[f"base.{name}"] for name in ("unsure", *self.flags)} | probabilities
        verdict = probabilities | {"unsure": self.classifier.unsure(scores)}
        if self.novelty:
            verdict["unfamiliar"] = self.novelty(blocks)
        if self.bad_cuts:
            verdict["doubtful_cut"] = self.bad_cuts(scores)
        return verdict

    def inputs(self, blocks: Blocks) -> Blocks:
        """What the classifier reads: the blocks on the model's device, with what the base makes of them."""
        blocks = {name: block.to(self.features.device) for name, block in blocks.items()}
        if self.base:
            verdict = self.base.judge(blocks) | {"embedding": self.base.embed(blocks).to(self.features.device)}
            blocks |= {f"base.{name}": value for name, value in verdict.items()}
        return blocks

    def for_classes(self, classes: Sequence[str]) -> "Model":
        """A model that is not yet fitted, with the same extractors and base, and other classes."""
        model = Model(classes, self.features, about=self.about, **self.specs)
        model.base = self.base
        return model.to(self.features.device).eval()

    def corrected(self, about: dict[str, Any]) -> "Model":
        """A model that is not yet fitted, with this one as its base."""
        model = Model(self.classes, self.features, {"kind": "correction"}, None, about, base=self.description())
        state = {name: tensor for name, tensor in self.state_dict().items() if not name.startswith("features.")}
        assert model.base is not None
        load_fitted(model.base, state)
        return model.eval()

    def without_correction(self) -> "Model | None":
        """Take the base out, as a model of its own."""
        if self.base:
            self.base.features = self.features
        return self.base

    def fusions(self) -> list[Fusion]:
        return [part for part in self.classifier.modules() if isinstance(part, Fusion) and len(part.seen) > 1]

    def fused_columns(self, blocks: Blocks) -> Blocks:
        """Each dense block as the first classifier that reads it sees it, after its learners."""
        fused: Blocks = {}
        for fusion in self.fusions():
            chains = {name: chain for name, chain in fusion.chains.items() if name not in self.classifier.second_blocks}
            fused |= {name: chain(blocks[name]) for name, chain in chains.items() if name not in fused}
        return {name: block for name, block in fused.items() if not block.is_sparse}

    @torch.no_grad()
    def embed(self, blocks: Blocks) -> Tensor:
        """(n, D) on the CPU: the block that judges novelty, or else the fused columns, or else the scores."""
        if self.base:
            return self.base.embed(blocks)
        blocks = self.inputs(blocks)
        columns = [blocks[self.novelty.block]] if self.novelty else list(self.fused_columns(blocks).values())
        return torch.cat(columns or [self.classifier(blocks).nan_to_num(neginf=0)], dim=1).cpu()
