"""What the training of both networks shares."""

from typing import Any

import lightning as L
import torch
from torch import Tensor, nn

from figcls.curation.panels.training.sources import Sources

RATE = 2e-3


class Fitting(L.LightningModule):
    """Muon for a network's matrices and AdamW for the rest, at a rate that falls to nothing by the last step."""

    def __init__(self, network: nn.Module, sources: Sources, steps: int) -> None:
        super().__init__()
        self.network, self.sources, self.steps, self.automatic_optimization = network, sources, steps, False

    def configure_optimizers(self) -> Any:
        matrices = [weight for weight in self.parameters() if weight.ndim == 2]
        others = [weight for weight in self.parameters() if weight.ndim != 2]
        return (
            torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0),
        )

    def training_step(self, batch: list[Tensor], index: int) -> None:
        self.log("loss", value := self.loss(batch), prog_bar=True)
        self.manual_backward(value)
        nn.utils.clip_grad_norm_(self.parameters(), 2)
        for optimiser in self.optimizers():  # type: ignore[union-attr]
            optimiser.param_groups[0]["lr"] = RATE * min((index + 1) / 50, 1, 1.5 * (1 - index / self.steps))
            optimiser.step()
            optimiser.zero_grad()

    def loss(self, batch: list[Tensor]) -> Tensor:
        raise NotImplementedError
