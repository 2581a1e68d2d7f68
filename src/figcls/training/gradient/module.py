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
from figcls.features.networks.base import Network
from figcls.training.gradient.augmentation import Augmentation
from figcls.training.gradient.optimiser import make_optimiser, rate_factor
from figcls.training.settings import Recipe

CHECK_EVERY = 20
"""Steps between looks at the loss, each of which makes the CPU wait for a GPU."""


class NetworkTraining(LightningModule):
    """Trains `network` in place. It logs its losses and accuracies after each epoch."""

    def __init__(self, network: Network, recipe: Recipe, seed: int) -> None:
        super().__init__()
        self.network, self.recipe, self.seed = network, recipe, seed
        self.augment = Augmentation(recipe)
        names = "loss/train", "accuracy/train", "loss/val", "accuracy/val"
        self.means: Any = nn.ModuleDict({name: MeanMetric(nan_strategy="disable") for name in names})

    def configure_optimizers(self) -> Any:
        optimiser = make_optimiser(self.recipe, self.network.network)
        steps = int(self.trainer.estimated_stepping_batches) // self.recipe.last_epoch
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: rate_factor(self.recipe, steps, step))
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """Pixels in 0..255 -> the logits, then those of any auxiliary heads."""
        with self.network.computing(self.device):
            heads = self.network.network(self.network.normalise(images))
        return tuple(head.float() for head in (heads if isinstance(heads, tuple) else [heads]))

    def on_train_epoch_start(self) -> None:
        # Each epoch has its own seed, so a resumed run goes on exactly as an unbroken one would.
        torch.manual_seed(np.random.default_rng([self.seed, self.current_epoch, self.global_rank]).integers(2**63))
        for mean in self.means.values():
            mean.reset()

    def training_step(self, batch: tuple[Tensor, Tensor], index: int) -> dict[str, Tensor]:
        self.rate = self.trainer.optimizers[0].param_groups[0]["lr"]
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
        # Loggers take `step` for their axis.
        self.log_dict(scores | {"learning_rate": self.rate, "step": float(self.current_epoch + 1)})
        if validated:  # the best epoch is the most accurate one, and of those the one with the least loss
            figure = 1 / (sum(self.trainer.num_val_batches) * self.recipe.batch_size)  # less than one's share
            self.log("merit", scores["accuracy/val"] + figure / (2 + scores["loss/val"]), logger=False)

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
