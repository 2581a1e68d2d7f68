"""`python -m figcls.train experiment=… data.path=… out=…`: train a model and write its run folder."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from figcls.console import collect_notes, log, plain_errors, print_error, speak
from figcls.overrides import CONF, plain_hydra_errors, quote_paths, skip_help_check
from figcls.runs import check_target
from figcls.settings import check_settings, read_data
from figcls.startup import loading, print_any_name, use_huge_pages

OmegaConf.register_new_resolver("at_home", lambda path: str(Path(path).expanduser()), replace=True)


def train(settings: DictConfig) -> None:
    job = HydraConfig.get()
    config: Any = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    config["overrides"] = list(job.overrides.task)
    check_settings(config)
    out = Path(config["out"]).expanduser() if config["out"] else None
    if out and job.mode == RunMode.MULTIRUN:
        out /= str(job.job.num)
    if out:
        check_target(out, config["overwrite"], "overwrite=true")
    with collect_notes() as notes:
        figures = read_data(config["data"])
        for departure in config["protocol"]["departures"]:
            log.warning(f"Departure from the paper: {departure}")

        with loading():  # these take seconds to import, so mistakes come first
            from figcls.report.summary import print_summary
            from figcls.training.run import run

        result = run(config, figures, out, notes)
    if result:
        out, metrics = result
        print_summary(metrics)
        print(f"Report: {out / 'report.html'}")


def main() -> None:
    failed = []

    @hydra.main(str(CONF), "train", version_base="1.3")
    def job(settings: DictConfig) -> None:
        try:
            with plain_hydra_errors():
                train(settings)
        except Exception as error:
            print_error(error)
            failed.append(str(error))  # the other jobs of a multirun go on

    if os.environ.get("LOCAL_RANK", "0") == "0":  # under DDP, the other ranks keep quiet
        speak()
    use_huge_pages()
    skip_help_check()
    print_any_name()
    # Left alone, Lightning would put off a SIGTERM until its step is over, and then exit as if all were well.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with plain_errors(), plain_hydra_errors():
        sys.argv[1:] = quote_paths(sys.argv[1:])
        job()
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
