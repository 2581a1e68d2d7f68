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


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def main(count: int = 2000) -> None:
    modalities = data_folder() / "modalities"
    labelled = read_figures(modalities)
    paths = [figure.image for figure in [*labelled, *read_figures(data_folder() / "medpix")]][:count]
    training = [row for row, figure in enumerate(labelled[:count]) if figure.split == "train"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_table(scratch / "figures.csv", ({"image": path} for path in paths), ["image"])
        for experiment, backbone in (("auto", peers.DINO), ("resnet_pinv", peers.RESNET)):
            run, out, cache = scratch / experiment, scratch / f"{experiment}.csv", scratch / f"{experiment}-cache"
            settings = f"experiment={experiment}", f"backbone={backbone}", f"data.path={modalities}"
            figcls("train", *settings, f"out={run}")
            network = peers.network(backbone)
            outputs, plain = timed(lambda network=network: peers.plain_loop(network, paths))
            ours = figcls("predict", run, scratch / "figures.csv", "--out", out, cache=cache).seconds
            rates = {"figures_per_second": len(paths) / ours, "plain_timm": len(paths) / plain, "ratio": plain / ours}
            if experiment == "resnet_pinv":  # the same head on the peer's features
                model = load(run, "cpu")
                theirs = model({"logits": torch.from_numpy(outputs)}).argmax(1)
                same = [row["predicted"] == model.classes[i] for row, i in zip(read_table(out), theirs, strict=True)]
                rates["equal_labels"] = sum(same) / len(same)
            record(f"predict {len(paths)} files, {experiment}", **rates)
            if experiment == "auto" and count >= len(labelled):
                _, fitting = timed(
                    lambda X=outputs: peers.probe(X[training], [labelled[row].label for row in training])
                )
                cold = figcls("train", *settings, f"out={run}-cold", cache=scratch / "cold").seconds
                warm = figcls("train", *settings, f"out={run}-warm", cache=scratch / "cold").seconds
                peer = plain * len(labelled) / len(paths) + fitting
                record("train auto on modalities", cold_seconds=cold, cached_seconds=warm, probe_seconds=peer)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
