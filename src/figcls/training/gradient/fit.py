"""One training of a network, from figures to the chosen weights."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.callbacks import ModelCheckpoint

from figcls.data.figure import Figure
from figcls.errors import FigclsError
from figcls.features.networks.base import Network
from figcls.runtime.console import log
from figcls.runtime.devices import exact_float32
from figcls.runtime.files import unicode_name
from figcls.training.gradient.callbacks import AtomicCheckpoints, EventLogger, Pictures, Progress
from figcls.training.gradient.data import PixelData
from figcls.training.gradient.module import NetworkTraining
from figcls.training.settings import Recipe
from figcls.training.trainer import make_trainer


def fit_network(
    network: Network,
    train: Sequence[Figure],
    val: Sequence[Figure],
    classes: list[str],
    recipe: Recipe,
    settings: dict[str, Any],
    folder: Path,
    last: Path,
    seed: int,
) -> None:
    """Train `network` in place and leave it in eval mode, on the CPU, holding the snapshot that `recipe` chooses.

    `settings` are the trainer's, and TensorBoard events go into `folder`. The decoded figures lie beside the checkpoint
    `last`, from which a second call resumes. Under DDP every rank calls this, and all end with the same weights.
    """
    data = PixelData(train, val, classes, network.view, recipe.batch_size, last.with_name("pixels.bin"), seed)
    module = NetworkTraining(network, recipe, seed).train()
    chosen = last.with_stem("best") if val and recipe.snapshot == "best" else last
    checkpoints = [_checkpoint(chosen, "merit")] * (chosen != last) + [_checkpoint(last, "step")]
    done = _load(last)["epoch"] + 1 if last.exists() else 0
    with ExitStack() as stack:
        stack.enter_context(closing(data))
        # `purge_step` hides what a killed run wrote after its last checkpoint.
        events = EventLogger(stack.enter_context(unicode_name(folder)), purge_step=done + 1)
        trainer = make_trainer(
            settings,
            max_epochs=recipe.last_epoch,
            gradient_clip_val=recipe.clip,
            logger=events,
            callbacks=[Pictures(events), Progress(stack), *checkpoints],
            plugins=AtomicCheckpoints(),
            enable_checkpointing=True,
        )
        try:
            with exact_float32(trainer.strategy.root_device):
                trainer.fit(module, datamodule=data, ckpt_path=last if done else None, weights_only=True)
        except torch.OutOfMemoryError as error:  # a smaller batch trains another network, so it is the user's choice
            raise FigclsError(
                f"The GPU ran out of memory on batches of {recipe.batch_size} figures. Lower fit.batch_size or "
                "network_size, or stop other programs that use the GPU."
            ) from error

    saved = _load(chosen)  # rank 0's file is the one truth: the ranks' own batch norm statistics differ
    module.load_state_dict(saved["state_dict"])
    if chosen != last:
        log.info(f"Keeping epoch {saved['epoch'] + 1}, the best on the validation figures.")
    network.eval().zero_grad()
    trainer.strategy.barrier()  # so that rank 0 cannot delete the file before all have read it


def _checkpoint(path: Path, monitor: str) -> ModelCheckpoint:
    """Keeps in `path` the epoch with the highest value of `monitor`."""
    checkpoint = ModelCheckpoint(
        path.parent, path.stem, monitor, mode="max", save_on_train_epoch_end=True, enable_version_counter=False
    )
    checkpoint.FILE_EXTENSION = path.suffix
    return checkpoint


def _load(path: Path) -> dict[str, Any]:
    return torch.load(path, map_location="cpu", weights_only=True)
