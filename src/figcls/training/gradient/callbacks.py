"""What a training run shows and keeps as it goes: progress, TensorBoard events and a checkpoint."""

import io
import math
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Callback, Checkpoint
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins.io import TorchCheckpointIO
from torch import nn

from figcls.runtime.console import Advance, console, log, progress
from figcls.runtime.files import atomic_file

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
            logged = trainer.callback_metrics
            scores = "; ".join(
                f"{split} loss {logged[f'loss/{split}']:.3f}, accuracy {logged[f'accuracy/{split}']:.1%}"
                for split in ("train", "val")
                if f"loss/{split}" in logged
            )
            log.info(f"Epoch {trainer.current_epoch + 1} of {module.recipe.last_epoch}: {scores}")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


class EventLogger(TensorBoardLogger):
    """Writes events straight into `folder`, where those of the report join them, and nothing else.

    All tags start with `training/`, which keeps the scores of single epochs apart from those of the finished model.
    """

    LOGGER_JOIN_CHAR = "/"

    def __init__(self, folder: Path, purge_step: int) -> None:
        super().__init__(folder, "", "", default_hp_metric=False, prefix="training", purge_step=purge_step)

    def save(self) -> None:
        self.experiment.flush()


class Pictures(Callback):
    """Adds to the events the first augmented batch and, for each epoch, the PReLU slopes."""

    def __init__(self, events: EventLogger) -> None:
        self.events = events

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, batch: Any, index: int) -> None:
        if index == 0 and trainer.current_epoch == 0:
            self.events.experiment.add_images("training/augmented_inputs", outputs["images"][:32].round().byte(), 1)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        slopes: dict[str, list[torch.Tensor]] = {}
        for name, layer in module.network.network.named_modules():
            if isinstance(layer, nn.PReLU) and layer.weight.isfinite().all():
                slopes.setdefault(name.partition(".")[0], []).append(layer.weight.detach())
        for stage, values in slopes.items():
            epoch = trainer.current_epoch + 1
            self.events.experiment.add_histogram(f"prelu_slopes/{stage}", torch.cat(values), epoch, bins="sqrt")


class AtomicCheckpoints(TorchCheckpointIO):
    """Writes beside the checkpoint and renames, so that a kill leaves the last epoch whole."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        buffer = io.BytesIO()  # given a file, torch reports a full disk as an error of its own
        torch.save(checkpoint, buffer)
        with atomic_file(Path(path)) as temporary:
            temporary.write_bytes(buffer.getbuffer())
