"""The CPU's back end beside plain timm in float32: `python benchmarks/networks.py [JOB...]`.

`speed` times `model.predict` from files, with the model loaded and no features cached. `answers` compares each model's
answers on the test split of `panels` with those in float32. To see what a processor with only AVX2 would do, set
ONEDNN_MAX_CPU_ISA=AVX2, ATEN_CPU_CAPABILITY=avx2 and MKL_ENABLE_INSTRUCTIONS=AVX2.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

import peers
from harness import data_folder, figcls, record, scratch, seconds

from figcls.data.sources import read_figures
from figcls.data.tables import write_table
from figcls.engine.cache import Cache
from figcls.engine.predictor import Predictor
from figcls.models import storage

PANELS = read_figures(data_folder() / "panels")
TEST = [figure for figure in PANELS if figure.split == "test"]
PEERS = {"auto": (peers.DINO, 168), "resnet_pinv": (peers.RESNET, 224), "pretrained": (peers.SIGLIP, 224)}


def trained(name: str, folder: Path, count: int) -> str | Path:
    """A model that is fitted in float32 on so many training panels."""
    if name == "pretrained":
        return name
    figures = random.Random(0).sample([figure for figure in PANELS if figure.split == "train"], count)
    rows = ({"image": figure.image, "label": figure.label, "group": figure.group} for figure in figures)
    write_table(folder / "training.csv", rows, ["image", "label", "group"])
    settings = f"experiment={name}", f"backbone={PEERS[name][0]}", *[peers.ALONE] * (name == "auto")
    figcls(
        "train",
        *settings,
        f"data.path={folder}/training.csv",
        "data.test_share=0",
        "precision=float32",
        f"out={folder / name}",
    )
    return folder / name


def predictor(run: str | Path, precision: str) -> Predictor:
    model = storage.load(run)
    for extractor in model.features.extractors.values():
        extractor.precision = precision
    return Predictor(model, Cache(False))


def speed(name: str, folder: Path) -> None:
    figures, run = random.Random(1).sample(TEST, 512), trained(name, folder, 1000)
    paths, captions = [figure.image for figure in figures], [figure.caption for figure in figures]
    (backbone, side), few = PEERS[name], paths[: 64 if name == "pretrained" else 128]
    plain = peers.network(backbone, pretrained=False, side=side)
    peers.plain_loop(plain, few[:8], side)
    theirs = len(few) / seconds(lambda: peers.plain_loop(plain, few, side), 1, warm_up=False)
    (model := predictor(run, "auto")).predict([figure.image for figure in TEST if figure not in figures][:128])
    ours = len(paths) / seconds(lambda: model.predict(paths, captions), 1, warm_up=False)
    record(f"panels a second, {name}, precision auto", figcls=ours, plain_timm=theirs, ratio=ours / theirs)


def answers(name: str, folder: Path) -> None:
    run, figures = (
        trained(name, folder, 1000),
        TEST if name == "pretrained" else [replace(f, caption=None) for f in TEST],
    )
    found = {
        precision: [label for part in predictor(run, precision).stream(figures) for label in part.predicted]
        for precision in ("float32", "auto")
    }

    def equal(these: list, those: list) -> float:
        return 100 * sum(a == b for a, b in zip(these, those, strict=True)) / len(these)

    for precision, labels in found.items():
        accuracy, same = equal(labels, [figure.label for figure in figures]), equal(labels, found["float32"])
        record(f"answers, {name}, precision {precision}", accuracy=accuracy, equal_to_float32=same)


if __name__ == "__main__":
    with scratch() as scratch_folder:
        for job in sys.argv[1:] or ["speed"]:
            (own := scratch_folder / job).mkdir()
            for model_name in PEERS:
                {"speed": speed, "answers": answers}[job](model_name, own)
