"""Lightning's `Trainer`, made from the `trainer` settings, which are its own arguments."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning.pytorch import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from figcls.errors import FigclsError
from figcls.runtime.devices import choose_device

LISTS = ("callbacks", "logger", "plugins")
"""Arguments in which the user's objects stand beside ours. She may give one, a list, or a mapping of them."""
QUIET = {"devices": 1, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}


class Sharding(DDPStrategy):
    """DDP's processes, for a module that has no gradients to exchange."""

    def configure_ddp(self) -> None:
        pass


def make_trainer(settings: dict[str, Any], **ours: Any) -> Trainer:
    """`settings` may name objects as Hydra does, by `_target_`."""
    try:
        theirs = instantiate(settings, _convert_="all")
        arguments = QUIET | theirs | ours | {"use_distributed_sampler": False, "num_sanity_val_steps": 0}
        arguments |= {name: _listed(ours.get(name)) + _listed(theirs.get(name)) for name in LISTS}
        arguments["plugins"] += _own_environment(arguments)
        device = choose_device(settings.get("accelerator", "auto"))
        arguments["accelerator"] = device.type
        if device.index and arguments["devices"] == 1:  # or Lightning would take the first GPU
            arguments["devices"] = [device.index]
        return Trainer(**arguments | {"logger": arguments["logger"] or False})
    except (InstantiationException, MisconfigurationException, RuntimeError, TypeError, ValueError) as error:
        raise FigclsError(f"The trainer's settings are refused: {error}") from error


def make_gathering_trainer(settings: dict[str, Any], epochs: int) -> Trainer:
    """For `closed_form`'s modules. The other ranks may wait for hours while rank 0 fits."""
    strategy = {"strategy": Sharding(timeout=timedelta(days=7))} if _is_distributed(settings) else {}
    return make_trainer(settings, max_epochs=epochs, reload_dataloaders_every_n_epochs=1, **strategy)


def is_rank_zero(settings: dict[str, Any]) -> bool:
    """Whether this process writes the run. It is known before the others are started."""
    return not _is_distributed(settings) or make_gathering_trainer(devices_of(settings), 1).is_global_zero


def devices_of(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in ("accelerator", "devices", "num_nodes") if key in settings}


@contextmanager
def restoring_torch_flags() -> Iterator[None]:
    """A `Trainer` sets `deterministic` and `benchmark` for the whole process, which later runs must not inherit."""
    mode, benchmark = torch.get_deterministic_debug_mode(), torch.backends.cudnn.benchmark
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        torch.backends.cudnn.benchmark = benchmark


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hide Lightning's notes and tips, which speak of things that figcls's users do not set."""
    loggers = [logging.getLogger(name) for name in ("lightning", "lightning.pytorch", "lightning.fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"lightning\.")
        try:
            for logger in loggers:
                logger.setLevel(logging.ERROR)
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def _is_distributed(settings: dict[str, Any]) -> bool:
    return settings.get("devices", 1) != 1 or settings.get("num_nodes", 1) != 1


def _listed(given: Any) -> list[Any]:
    if isinstance(given, dict | list):
        return [item for item in (given.values() if isinstance(given, dict) else given) if item is not None]
    return [] if isinstance(given, bool | None) else [given]


def _own_environment(arguments: dict[str, Any]) -> list[LightningEnvironment]:
    """Lightning takes a SLURM job's tasks for its processes. They are so only if a launcher started several for DDP."""
    launched = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1 or "TORCHELASTIC_RUN_ID" in os.environ
    in_slurm = "SLURM_JOB_ID" in os.environ or "SLURM_NTASKS" in os.environ
    return [LightningEnvironment()] if in_slurm and not (launched and _is_distributed(arguments)) else []
