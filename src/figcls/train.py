"""Train a model: `python -m figcls.train experiment=… data.path=… out=…`, or `train(…)` from Python."""

import os
import signal
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from figcls.commands.overrides import CONF, plain_hydra_errors, quote_paths, skip_help_check
from figcls.runtime import startup
from figcls.runtime.console import collect_notes, enable_output, log, plain_errors, print_error
from figcls.runtime.runs import check_target
from figcls.runtime.validation import validate
from figcls.training.reading import read_data
from figcls.training.settings import Settings

OmegaConf.register_new_resolver("at_home", lambda path: str(Path(path).expanduser()), replace=True)

_ONE_AT_A_TIME = threading.Lock()
"""Hydra's state and torch's random numbers belong to the whole process."""


@dataclass(frozen=True)
class Result:
    """A finished run."""

    out: Path
    """Its folder, which `figcls.load` takes."""
    metrics: dict[str, Any]
    """As in its metrics.json."""

    @property
    def score(self) -> float | None:
        """The accuracy to choose settings by: out of fold, or for a network on the validation figures."""
        return next(
            (self.metrics[split]["accuracy"] for split in ("out_of_fold", "val") if split in self.metrics), None
        )


def train(*overrides: str) -> Result | None:
    """Train a model and write its run folder, as `figcls train` does. Mistakes raise `figcls.FigclsError`.

    Calls from several threads take turns. Under DDP, only the first process gets the result, and the others None.

    Args:
        overrides: the settings, each as on the command line. docs/training.md lists them.

    Example:
        >>> from figcls.train import train
        >>> result = train("experiment=text_svm", "data.path=labels.csv", "out=runs/b")
        >>> result.score > 0.9, figcls.load(result.out).classes
        (True, ['CT', 'gel'])
    """
    import torch

    with _ONE_AT_A_TIME, plain_hydra_errors(), torch.random.fork_rng(range(torch.cuda.device_count())):
        state = GlobalHydra.instance()
        callers, state.hydra = state.hydra, None  # the caller may be a Hydra program too
        try:
            with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
                config = hydra.compose("train", quote_paths(list(overrides)), return_hydra_config=True)
        finally:
            GlobalHydra.instance().hydra = callers
        with open_dict(config):
            own = config.pop("hydra")
            if OmegaConf.is_interpolation(config, "name"):
                config.name = own.runtime.choices.experiment
        return _job(config, own, nullcontext())


def _job(config: DictConfig, hydra_config: Any, importing: AbstractContextManager[Any]) -> Result | None:
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    settings = validate(values | {"overrides": list(hydra_config.overrides.task)}, Settings)
    out, swept = Path(settings.out).expanduser() if settings.out else None, False
    if out and hydra_config.mode == RunMode.MULTIRUN:
        out, swept = out / str(hydra_config.job.num), any(a.startswith("experiment=") and "," in a for a in sys.argv)
    if out:
        check_target(out, settings.overwrite, "overwrite=true")
    with collect_notes() as notes:
        figures = read_data(settings.data)
        for departure in settings.protocol.departures:
            if settings.name in departure.experiments:
                log.warning(f"Departure from the paper: {departure.text}")
        with importing:  # these take seconds to import, so mistakes come first
            from figcls.training.run import run
            from figcls.training.trainer import quiet_lightning, restoring_torch_flags

        templates: Any = OmegaConf.to_container(config)
        with quiet_lightning(), restoring_torch_flags():
            finished = run(settings, templates, swept, figures, out, notes)
    return finished and Result(*finished)


def main() -> None:
    failed = []

    @hydra.main(str(CONF), "train", version_base="1.3")
    def job(config: DictConfig) -> float | None:
        """Gives the score, which a sweeper maximises."""
        if config.fit:
            startup.keep_freed_memory()
        try:
            with plain_hydra_errors():
                result = _job(config, HydraConfig.get(), startup.loading())
        except Exception as error:
            print_error(error)
            failed.append(str(error))  # the other jobs of a multirun go on
            return float("nan")
        if result:
            from figcls.report.summary import print_summary

            print_summary(result.metrics)
            print(f"Report: {result.out / 'report.html'}")
        return result.score if result else None

    enable_output(os.environ.get("LOCAL_RANK", "0") == "0")  # under DDP, the other ranks keep quiet
    startup.use_huge_pages()
    startup.keep_to_quota()
    startup.print_any_name()
    skip_help_check()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise its errors, where it would print them with its own advice
    # Left alone, Lightning would put off a SIGTERM until its step is over, and then exit as if all were well.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with plain_errors(), plain_hydra_errors():
        sys.argv[1:] = quote_paths(sys.argv[1:])
        job()
    if (distributed := sys.modules.get("torch.distributed")) and distributed.is_initialized():
        distributed.destroy_process_group()  # or its threads may abort the process as Python shuts down
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
