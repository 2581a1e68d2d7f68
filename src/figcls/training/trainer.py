"""A Lightning `Trainer` that keeps quiet."""

import logging
import os
import warnings
from typing import Any

from lightning.pytorch import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from figcls.devices import choose_device
from figcls.errors import FigclsError


def make_trainer(settings: dict[str, Any], **overrides: Any) -> Trainer:
    """A trainer from the `trainer` config group, whose keys are the `Trainer`'s own arguments."""
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"lightning\.")
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    accelerator = choose_device(settings.get("accelerator", "auto")).type
    arguments: dict[str, Any] = {"devices": 1, **quiet, **settings, "accelerator": accelerator, **overrides}
    if "SLURM_JOB_ID" in os.environ or "SLURM_NTASKS" in os.environ:
        arguments["plugins"] = [*arguments.get("plugins", []), *_own_environment(arguments)]
    try:
        return Trainer(**arguments)
    except (MisconfigurationException, RuntimeError, TypeError, ValueError) as error:
        raise FigclsError(f"Lightning refuses the trainer's settings: {error}") from error


def _own_environment(arguments: dict[str, Any]) -> list[LightningEnvironment]:
    """Lightning takes a SLURM job's tasks for its processes. They are so only if a launcher started several for DDP."""
    launched = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1 or "TORCHELASTIC_RUN_ID" in os.environ
    several = arguments["devices"] != 1 or arguments.get("num_nodes", 1) != 1
    return [] if launched and several else [LightningEnvironment()]
