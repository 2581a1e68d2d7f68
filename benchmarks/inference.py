"""Training and prediction from files, with a cold cache, beside a plain timm loop with the same network.

`python benchmarks/inference.py [FIGURES]`. figcls is timed as a whole process, and the peer with its model loaded.
"""

import sys
import tempfile
import time
from pathlib import Path

import peers
import torch
from harness import data_folder, figcls, record

from figcls import load
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table


def timed(job, *arguments):
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def main(count: int = 2000) -> None:
    modalities = data_folder() / "modalities"
    labelled = read_figures(modalities)
    paths = [figure.image for figure in [*labelled, *read_figures(data_folder() / "medpix")]][:count]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_table(scratch / "figures.csv", ({"image": path} for path in paths), ["image"])
        for experiment, backbone in (("auto", peers.DINO), ("resnet_pinv", peers.RESNET)):
            run, out, network = scratch / experiment, scratch / f"{experiment}.csv", peers.network(backbone)
            training = "train", f"experiment={experiment}", f"backbone={backbone}", f"data.path={modalities}"
            cold, cached = (figcls(*training, f"out={run}", "overwrite=true", cache=scratch / "a") for _ in range(2))
            outputs, plain = timed(peers.plain_loop, network, paths)
            ours = figcls("predict", run, scratch / "figures.csv", "--out", out, cache=scratch / "b").seconds
            rates = {"figures_per_second": len(paths) / ours, "plain_timm": len(paths) / plain, "ratio": plain / ours}
            times = {"cold_seconds": cold.seconds, "cached_seconds": cached.seconds}
            if experiment == "auto":
                rows = [row for row, figure in enumerate(labelled[:count]) if figure.split == "train"]
                _, fitting = timed(peers.probe, outputs[rows], [labelled[row].label for row in rows])
                times["probe_seconds"] = plain * len(labelled) / len(paths) + fitting
            else:  # the same head on the peer's features
                model = load(run, "cpu")
                theirs = model({"logits": torch.from_numpy(outputs)}).argmax(1)
                same = [row["predicted"] == model.classes[i] for row, i in zip(read_table(out), theirs, strict=True)]
                rates["equal_labels"] = sum(same) / len(same)
            record(f"train on modalities, {experiment}", **times)
            record(f"predict {len(paths)} files, {experiment}", **rates)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
