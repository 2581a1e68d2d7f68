"""One training run, from figures to the chosen weights."""

import ctypes
import platform
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch

from figcls.console import log
from figcls.data.figure import Figure
from figcls.features.network import Network
from figcls.files import unicode_name
from figcls.training.gradient.callbacks import AtomicCheckpoints, Board, Progress, SaveEveryEpoch
from figcls.training.gradient.data import FigureData
from figcls.training.gradient.module import NetworkTraining
from figcls.training.gradient.recipe import Recipe
from figcls.training.trainer import make_trainer

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
"""From glibc's malloc.h."""


def fit_network(
    network: Network,
    train: Sequence[Figure],
    val: Sequence[Figure],
    classes: list[str],
    recipe: dict[str, Any],
    trainer: dict[str, Any],
    folder: Path,
    checkpoint: Path,
    seed: int,
) -> None:
    """Train `network` in place and leave it in eval mode, on the CPU, holding the snapshot that `recipe` chooses.

    `recipe` and `trainer` are the `fit` and `trainer` config groups. TensorBoard events go into `folder`; the decoded
    figures lie beside the file `checkpoint`, from which a second call with the same arguments resumes.
    Under DDP every rank calls this, and all end with the same weights.
    """
    plan = Recipe.read(recipe)
    seed %= 2**32
    data = FigureData(train, val, classes, network.view, plan.batch_size, checkpoint.with_name("pixels.bin"), seed)
    module = NetworkTraining(network, plan, seed).train()
    _keep_freed_memory()
    with ExitStack() as bars, unicode_name(folder) as name, closing(Board(name)) as board, closing(data):
        runner = make_trainer(
            trainer,
            max_epochs=plan.last_epoch,
            gradient_clip_val=plan.clip,
            callbacks=[board, SaveEveryEpoch(checkpoint), Progress(bars)],
            plugins=[AtomicCheckpoints()],
            enable_checkpointing=True,
            num_sanity_val_steps=0,
            use_distributed_sampler=False,
        )
        runner.fit(module, datamodule=data, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)

    # Rank 0's file is the one truth: the ranks' own batch norm statistics differ.
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    module.load_state_dict(saved["state_dict"])
    if best := saved["best"]:
        network.load_state_dict(best["weights"])
        if runner.is_global_zero:
            log.info(f"Keeping epoch {best['epoch']}, the best on the validation figures ({best['merit'][0]:.1%}).")
    network.zero_grad()
    network.eval()
    runner.strategy.barrier()  # so that rank 0 cannot delete the file before all have read it


def _keep_freed_memory() -> None:
    """Stop glibc from handing large tensors back to the system, which would fault their pages in again every step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, -1)
