"""The LightningModule that trains any network."""

from functools import partial
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torchmetrics import MeanMetric

from figcls.errors import FigclsError
from figcls.features.network import Network
from figcls.training.gradient.augmentation import Augmentation
from figcls.training.gradient.recipe import Recipe

CHECK_EVERY = 20
"""Steps between looks at the loss, each of which makes the CPU wait for a GPU."""


class NetworkTraining(LightningModule):
    """Trains `network` in place. After each epoch `scores` holds its figures, and `best` the best snapshot so far."""

    def __init__(self, network: Network, recipe: Recipe, seed: int) -> None:
        super().__init__()
        self.network, self.recipe, self.seed = network, recipe, seed
        self.augment = Augmentation(recipe)
        names = "loss/train", "accuracy/train", "loss/val", "accuracy/val"
        self.means: Any = nn.ModuleDict({name: MeanMetric(nan_strategy="disable") for name in names})
        self.scores: dict[str, float] = {}
        self.best: dict[str, Any] | None = None

    def configure_optimizers(self) -> Any:
        optimiser = self.recipe.make_optimiser(self.network.network)
        steps = int(self.trainer.estimated_stepping_batches) // self.recipe.last_epoch
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: self.recipe.rate_factor(step, steps))
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """Pixels in 0..255 -> the logits, then those of any auxiliary heads."""
        reduced = self.network.arithmetic(self.device) == torch.bfloat16
        with torch.autocast(self.device.type, torch.bfloat16, enabled=reduced):
            heads = self.network.network(self.network.normalise(images))
        return tuple(head.float() for head in (heads if isinstance(heads, tuple) else [heads]))

    def on_train_epoch_start(self) -> None:
        # Each epoch has its own seed, so a resumed run goes on exactly as an unbroken one would.
        torch.manual_seed(np.random.default_rng([self.seed, self.current_epoch, self.global_rank]).integers(2**63))
        for mean in self.means.values():
            mean.reset()

    def training_step(self, batch: tuple[Tensor, Tensor], index: int) -> dict[str, Tensor]:
        images, labels = self.augment(batch[0]), batch[1]
        logits, *auxiliary = self(images)
        self._count("train", logits.detach(), labels)
        loss = partial(cross_entropy, target=labels, label_smoothing=self.recipe.label_smoothing)
        return {"loss": loss(logits) + self.recipe.auxiliary_weight * sum(map(loss, auxiliary)), "images": images}

    def on_train_batch_end(self, outputs: Any, batch: Any, index: int) -> None:
        if (index + 1) % CHECK_EVERY == 0:
            self._require_finite(self.means["loss/train"].compute())

    def validation_step(self, batch: tuple[Tensor, Tensor], index: int) -> None:
        images, labels = batch
        if len(labels):
            self._count("val", self(images)[0], labels)

    def on_train_epoch_end(self) -> None:
        validated = bool(sum(self.trainer.num_val_batches))
        scores = {name: mean.compute() for name, mean in self.means.items() if validated or name.endswith("train")}
        self._require_finite(*scores.values(), *self.network.parameters())
        self.scores = {name: float(score) for name, score in scores.items()}
        if validated and self.recipe.snapshot == "best":
            merit = self.scores["accuracy/val"], -self.scores["loss/val"]
            if self.best is None or merit > self.best["merit"]:
                weights = {name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()}
                self.best = {"epoch": self.current_epoch + 1, "merit": merit, "weights": weights}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["best"] = self.best

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.best = checkpoint["best"]

    def _count(self, split: str, logits: Tensor, labels: Tensor) -> None:
        self.means[f"loss/{split}"].update(cross_entropy(logits, labels, reduction="none"))
        self.means[f"accuracy/{split}"].update(logits.argmax(1) == labels)

    @torch.no_grad()
    def _require_finite(self, *tensors: Tensor) -> None:
        if not torch.stack([tensor.sum() for tensor in tensors]).isfinite().all():
            clip = "" if self.recipe.clip else ", or limit the gradient with fit.clip=10"
            raise FigclsError(
                f"Training diverged in epoch {self.current_epoch + 1}: the loss or the weights became NaN or infinite. "
                f"Lower fit.rate, which is {self.recipe.rate}{clip}."
            )
