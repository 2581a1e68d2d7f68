"""Each experiment's training as a whole process: `python benchmarks/experiments.py [FIGURES [EXPERIMENT...]]`.

A small set is trained on with the default sizes, each time with an empty cache. A large one keeps its cache from one
experiment to the next, as `make paper` does. Its networks would take hours, all of it arithmetic that the other
benchmarks time, so they are tiny or see few pixels. Descriptors and visual words have their default size.
"""

import sys
from pathlib import Path

import peers
import stand_ins
from harness import figcls, python, record, scratch

from figcls.commands.overrides import CONF
from figcls.report.paper import RUNS

EXPERIMENTS = [*RUNS, *sorted({path.stem for path in (CONF / "experiment").glob("*.yaml")} - set(RUNS))]
BY_GRADIENT = ("googlenet_prelu", "finetune")
SMALL = 50
WITH_BACKBONE = "mixed_decaf", "resnet_pinv", "ensemble", "finetune"


def small(experiment: str, data: Path, folder: Path) -> None:
    settings = [f"experiment={experiment}", f"data.path={data / 'articles.csv'}", f"out={folder / experiment}"]
    settings += [f"backbone={peers.RESNET}"] * (experiment in WITH_BACKBONE) + ["fit.epochs=1"] * (
        experiment in BY_GRADIENT
    )
    cost = figcls("train", *settings, *[peers.ALONE] * (experiment == "auto"), cache=folder / f"{experiment}-cache")
    record(f"train {experiment} on {SMALL} figures, cold", **cost._asdict())


def large(experiment: str, data: Path, count: int, folder: Path) -> None:
    """The time of the first experiment with each kind of feature includes extracting it."""
    settings = [f"experiment={experiment}", f"data.path={data / 'articles.csv'}", f"out={folder / experiment}"]
    if experiment == "auto":
        settings += ["+features.tokens.extractor.size=28", peers.ALONE]
    settings += ["network_size=64"] * (experiment in (*WITH_BACKBONE, *BY_GRADIENT))
    settings += [f"backbone={folder / 'network'}"] * (experiment in WITH_BACKBONE)
    cost = figcls("train", *settings, *["fit.epochs=1"] * (experiment in BY_GRADIENT))
    peer = {}
    if experiment == "text_svm":
        peer["scikit_learn_seconds"] = python(
            Path(__file__).with_name("plain_text_svm.py"), data / "articles.csv"
        ).seconds
    record(f"train {experiment} on {count} figures, small networks", **cost._asdict(), **peer)


def main(count: int | str = SMALL, *experiments: str) -> None:
    with scratch() as folder:
        count = int(count)
        data = stand_ins.figures(folder / "data", count, classes=30 if count > SMALL else 4)
        stand_ins.network("test_resnet", folder / "network")
        for experiment in experiments or EXPERIMENTS:
            if count > SMALL:
                large(experiment, data, count, folder)
            else:
                small(experiment, data, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
