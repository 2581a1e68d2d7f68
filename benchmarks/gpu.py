"""Everything that needs a GPU, in one command that ends within ten minutes: `python benchmarks/gpu.py [PART...]`.

The parts are `rates`, `sorting`, `tests` and `paper`. Each gets the time that is left, so one named alone has it all.
Networks have random weights, so nothing is downloaded. Without a GPU, this is a small rehearsal that records nothing.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from unittest import mock

import harness
import stand_ins
import torch
from harness import figcls, scratch, timed
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from figcls import load
from figcls.curation.panels.splitter import load_splitter
from figcls.data.sources import read_figures
from figcls.data.tables import read_table
from figcls.engine.engine import Engine
from figcls.engine.predictor import Predictor
from figcls.features.feature_set import FeatureSet
from figcls.models import storage

SLOT = 570  # seconds
ROOT = Path(__file__).parents[1]
ON_GPU = torch.cuda.is_available()
FIGURES, TRAINING, CROSSED = (stand_ins.IMAGECLEF, 500, 200) if ON_GPU else (100, 60, 10)
COMPOUNDS, SORTED, SPLIT_AT_ONCE = (500, FIGURES, 32) if ON_GPU else (2, 4, 2)
RESNET, DINO = ("resnet152.a1_in1k", "vit_small_patch14_dinov2") if ON_GPU else ("test_resnet", "test_vit3")
REHEARSAL = [] if ON_GPU else ["network_size=64", "folds=2"]
record = harness.record if ON_GPU else lambda job, **figures: print(f"rehearsal of {job}: {figures}", flush=True)


def busy(job: Callable[[], object], count: int = FIGURES) -> tuple[object, dict[str, float]]:
    """The result of a job on `count` figures, its rate, and the share of the time in which the GPU was working."""
    query = "nvidia-smi -i 0 --query-gpu=utilization.gpu --format=csv,noheader,nounits -lms 100"
    with subprocess.Popen(query.split() if ON_GPU else ["echo", "0"], stdout=subprocess.PIPE) as watcher:
        result, seconds = timed(job)
        watcher.terminate()
        percents = [int(line) for line in watcher.communicate()[0].split()]
    return result, {"per_second": count / seconds, "gpu_busy": fmean(percents or [0]) / 100}


def labels_on_the_cpu(run: Path, paths: list[Path]) -> object:
    """By torch, so that this machine needs no OpenVINO."""
    with mock.patch("figcls.engine.backends.is_worth_compiling", return_value=False):
        return Predictor(storage.load(run)).predict(paths)["predicted"]


def rates(folder: Path) -> None:
    """From 320-pixel JPEG files, with the model loaded and warm, and an empty cache."""
    figures, few = read_figures(folder / "data/images.csv"), stand_ins.figures(folder / "few", TRAINING, classes=6)
    paths = [figure.image for figure in figures]
    features = FeatureSet({"a": {"extractor": {"kind": "backbone", "name": str(folder / "resnet")}}})
    engine = Engine(features.to("cuda" if ON_GPU else "cpu"))
    engine.extract(read_figures(few / "images.csv"))
    record("ResNet-152 features", **busy(lambda: engine.extract(figures))[1], target=5000)

    for experiment, backbone, target in (("auto", "dino", 5000), ("ensemble", "resnet", 500)):
        os.environ["FIGCLS_CACHE"], run = str(folder / f"{experiment}-cache"), folder / experiment
        settings = f"experiment={experiment}", f"backbone={folder / backbone}", f"data.path={few / 'images.csv'}"
        figcls("train", *settings, f"out={run}", *REHEARSAL * (experiment != "auto"), cache=folder / "training-cache")
        model = load(run)
        model.predict(sorted(few.glob("files/*.jpg")))
        answers, rate = busy(lambda model=model: model.predict(paths))
        same = labels_on_the_cpu(run, paths[:CROSSED]) == answers["predicted"][:CROSSED]
        record(f"predict, {experiment}", **rate, target=target, equal_labels_on_the_cpu=float(same.mean()))

    for batch in (32, 256):  # the paper's, and one that gives a GPU enough to do between Python's steps
        settings = "experiment=googlenet_prelu", f"data.path={folder / 'data/images.csv'}", f"fit.batch_size={batch}"
        figcls("train", *settings, *REHEARSAL[:1], "snapshot=2", f"out={(run := folder / f'googlenet-{batch}')}")
        first, second = EventAccumulator(str(run)).Reload().Scalars("training/loss/train")
        trained = sum(figure.split == "train" for figure in read_figures(run / "predictions.csv"))
        record(
            f"GoogLeNet training, batch {batch}", per_second=trained / (second.wall_time - first.wall_time), target=8000
        )


def sorting(folder: Path) -> None:
    """`pretrained`, the splitter, and the commands that lead from figures to a data set."""
    os.environ["FIGCLS_NETWORKS"] = str(stand_ins.pinned_networks(folder / "networks"))
    os.environ["FIGCLS_CACHE"] = str(folder / "sorting-cache")
    paths, model = [figure.image for figure in read_figures(folder / "data/images.csv")][:SORTED], load("pretrained")
    compounds = stand_ins.compounds(folder / "compounds", COMPOUNDS)
    model.predict(sorted(compounds.iterdir()))
    # Random weights are unsure of nearly every figure, and the real ones of few. The real rate lies between these two.
    half = SORTED // 2
    with mock.patch.object(model.second, "extract", wraps=model.second.extract) as second:
        _, rate = busy(lambda: model.predict(paths[:half]), half)
    share = sum(len(call.args[0]) for call in second.call_args_list) / half
    record("predict, pretrained", **rate, target=5000, share_for_the_second_network=share)
    with mock.patch.object(model, "second", None):
        record(
            "predict, pretrained's first network", **busy(lambda: model.predict(paths[-half:]), half)[1], target=5000
        )

    splitter, images = load_splitter("auto"), [Image.open(path).convert("RGB") for path in sorted(compounds.iterdir())]
    batches = [images[start : start + SPLIT_AT_ONCE] for start in range(0, COMPOUNDS, SPLIT_AT_ONCE)]
    splitter.split(batches[0])
    found, rate = busy(lambda: [panels for batch in batches for panels in splitter.split(batch)], COMPOUNDS)
    same = [len(a) == len(b) for a, b in zip(load_splitter("cpu").split(batches[0]), found, strict=False)]
    record("splitter, from decoded figures", **rate, equal_panel_counts_on_the_cpu=fmean(same))

    for name, options in (("extract", ["--panels"]), ("sort", [])):
        cost = figcls(name, compounds, *options, "--out", folder / name)
        panels = len(read_table(folder / name / "manifest.csv"))
        record(" ".join([name, *options]) + ", whole command", figures=COMPOUNDS, panels=panels, **cost._asdict())
    cost = figcls("export", folder / "sort", "--out", folder / "set", "--keep-doubtful-cuts")
    record("export, whole command", panels=panels, **cost._asdict())


def paper(folder: Path) -> None:
    """`make paper`, with this Python in place of the one that it would install."""
    os.environ["FIGCLS_CACHE"] = str(folder / "paper-cache")
    settings = " ".join([f"backbone={folder / 'resnet'}", *REHEARSAL, *["snapshot=1"] * (not ON_GPU)])
    variables = (
        f"RUN={sys.executable}",
        f"DATA={folder / 'data/articles.csv'}",
        f"OUT={folder / 'paper'}",
        f"ARGS={settings}",
    )
    _, seconds = timed(lambda: subprocess.run(["make", "paper", "READY=", *variables], cwd=ROOT, check=True))
    record("make paper at ImageCLEF's size", seconds=seconds, target_seconds=600)


def tests(_: Path) -> None:
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "gpu"], cwd=ROOT, check=True)


def _in_its_own_group(part: Callable[[Path], None], folder: Path) -> None:
    os.setsid()
    part(folder)


def main(*names: str) -> None:
    os.environ["HF_HUB_OFFLINE"] = "1"
    end, failed = time.monotonic() + SLOT, []
    parts = {part.__name__: part for part in (rates, sorting, tests, paper)}
    with scratch() as folder:
        stand_ins.figures(folder / "data", FIGURES, 320 if ON_GPU else 96, classes=30 if ON_GPU else 6)
        stand_ins.network(RESNET, folder / "resnet"), stand_ins.network(DINO, folder / "dino")
        for name in names or parts:
            process = get_context("spawn").Process(target=_in_its_own_group, args=(parts[name], folder))
            process.start()
            try:
                process.join(max(0, end - time.monotonic()))
            finally:
                if process.exitcode != 0:
                    failed.append(f"{name} {'failed' if process.exitcode else 'ran out of time'}")
                    process.kill()
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
    sys.exit("; ".join(failed) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
