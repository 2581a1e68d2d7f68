"""Training and prediction from files, with a cold cache, beside a plain timm loop with the same network.

`python benchmarks/inference.py [EXPERIMENT]`. figcls is timed as a whole process, and the peer with its model loaded.
"""

import sys

import peers
from harness import data_folder, figcls, record, scratch, timed

from figcls.data.sources import read_figures
from figcls.data.tables import write_table

COUNT = 2000


def main(*experiments: str) -> None:
    modalities = data_folder() / "modalities"
    labelled = read_figures(modalities)
    paths = [figure.image for figure in [*labelled, *read_figures(data_folder() / "medpix")]][:COUNT]
    with scratch() as folder:
        write_table(folder / "figures.csv", ({"image": path} for path in paths), ["image"])
        for experiment in experiments or peers.BACKBONES:
            backbone = peers.BACKBONES[experiment]
            run, out, network = folder / experiment, folder / f"{experiment}.csv", peers.network(backbone)
            training = "train", f"experiment={experiment}", f"backbone={backbone}", f"data.path={modalities}"
            training += (peers.ALONE,) * (experiment == "auto")
            cold, cached = (figcls(*training, f"out={run}", "overwrite=true") for _ in range(2))
            outputs, plain = timed(peers.plain_loop, network, paths)
            ours = figcls("predict", run, folder / "figures.csv", "--out", out, cache=folder / "empty").seconds
            rates = {"figures_per_second": len(paths) / ours, "plain_timm": len(paths) / plain, "ratio": plain / ours}
            times = {"cold_seconds": cold.seconds, "cached_seconds": cached.seconds}
            if experiment == "auto":
                rows = [row for row, figure in enumerate(labelled[:COUNT]) if figure.split == "train"]
                _, fitting = timed(peers.probe, outputs[rows], [labelled[row].label for row in rows])
                times["probe_seconds"] = plain * len(labelled) / len(paths) + fitting
            record(f"train on modalities, {experiment}", **times)
            record(f"predict {len(paths)} files, {experiment}", **rates)


if __name__ == "__main__":
    main(*sys.argv[1:])
