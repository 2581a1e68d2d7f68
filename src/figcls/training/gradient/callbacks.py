"""What a training run shows and keeps as it goes: progress, TensorBoard events and a checkpoint."""

import io
import math
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO
from torch import nn
from torch.utils.tensorboard import SummaryWriter

from figcls.console import Advance, console, log, progress
from figcls.files import atomic_file

# Lightning calls a `Checkpoint`'s end-of-epoch hook after the module's, when the epoch's scores are ready.
AfterModule = Checkpoint


class Progress(AfterModule):
    """A bar for the whole run, a line an epoch where there is no terminal, and an early estimate of the time."""

    WARM_STEPS, TIMED_STEPS = 2, 4
    advance: Advance

    def __init__(self, bars: ExitStack) -> None:
        self.bars = bars
        self.steps = 0

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if not trainer.is_global_zero:
            return
        epochs, batches = module.recipe.last_epoch, int(trainer.num_training_batches)
        if trainer.current_epoch:
            log.info(f"Resuming after epoch {trainer.current_epoch} of {epochs}.")
        self.left = (epochs - trainer.current_epoch) * batches
        self.advance = self.bars.enter_context(progress(f"Training to epoch {epochs}", self.left))

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if not trainer.is_global_zero:
            return
        self.advance(1)
        self.steps += 1
        if self.steps == self.WARM_STEPS:
            self.start = time.perf_counter()
        elif self.steps == self.WARM_STEPS + self.TIMED_STEPS:
            step = (time.perf_counter() - self.start) / self.TIMED_STEPS
            # A validation batch costs about a third of a training step.
            step *= 1 + sum(trainer.num_val_batches) / trainer.num_training_batches / 3
            log.info(
                f"Training will take about {duration(step * self.left)} on the "
                f"{'GPU' if module.on_gpu else 'CPU'}. If it is stopped, the same command resumes it."
            )

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.is_global_zero and not console.is_terminal:
            scores = "; ".join(
                f"{split} loss {module.scores[f'loss/{split}']:.3f}, accuracy {module.scores[f'accuracy/{split}']:.1%}"
                for split in ("train", "val")
                if f"loss/{split}" in module.scores
            )
            log.info(f"Epoch {trainer.current_epoch + 1} of {module.recipe.last_epoch}: {scores}")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


class Board(AfterModule):
    """TensorBoard events by epoch: loss, accuracy, learning rate and PReLU slopes, and the first augmented batch."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.writer: SummaryWriter | None = None

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if trainer.is_global_zero:
            # `purge_step` hides what a killed run wrote after its last checkpoint.
            self.writer = SummaryWriter(self.folder, purge_step=trainer.current_epoch + 1)

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, batch: Any, index: int) -> None:
        if self.writer and index == 0 and trainer.current_epoch == 0:
            self.writer.add_images("augmented_inputs", outputs["images"][:32].round().byte(), 1)

    def on_train_batch_start(self, trainer: Trainer, module: Any, batch: Any, index: int) -> None:
        self.rate = trainer.optimizers[0].param_groups[0]["lr"]

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if not self.writer:
            return
        epoch = trainer.current_epoch + 1
        for name, value in (module.scores | {"learning_rate": self.rate}).items():
            self.writer.add_scalar(name, value, epoch)
        slopes: dict[str, list[torch.Tensor]] = {}
        for name, layer in module.network.network.named_modules():
            if isinstance(layer, nn.PReLU):
                slopes.setdefault(name.partition(".")[0], []).append(layer.weight.detach())
        for stage, values in slopes.items():
            self.writer.add_histogram(f"prelu_slopes/{stage}", torch.cat(values), epoch, bins="sqrt")
        self.writer.flush()

    def close(self) -> None:
        if self.writer:
            self.writer.close()


class SaveEveryEpoch(AfterModule):
    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)  # here False means: with the optimiser's state


class AtomicCheckpoints(TorchCheckpointIO):
    """Writes beside the checkpoint and renames, so that a kill leaves the last epoch whole."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        buffer = io.BytesIO()  # given a file, torch reports a full disk as an error of its own
        torch.save(checkpoint, buffer)
        with atomic_file(Path(path)) as temporary:
            temporary.write_bytes(buffer.getbuffer())
