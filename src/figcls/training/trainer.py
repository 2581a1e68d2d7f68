"""A Lightning `Trainer` that keeps quiet."""

import logging
import warnings
from typing import Any

from lightning.pytorch import Trainer

from figcls.devices import choose_device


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
    return Trainer(**arguments)
