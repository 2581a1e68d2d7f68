"""`figcls train` with `auto` on 100,000 cached figures in 30 classes, with captions: time and peak memory.

Extracting that many takes over an hour on two cores, so the cache is filled with made-up rows of the real width: noisy
mixtures of real figures' rows. The files are stand-ins that are never decoded.
"""

import random
import sys

import numpy as np
import peers
from harness import data_folder, figcls, record, scratch

from figcls.data.sources import read_figures
from figcls.data.tables import write_table
from figcls.engine.engine import Engine
from figcls.features import fingerprint
from figcls.features.feature_set import FeatureSet
from figcls.runtime.hashing import hash_bytes


def main(count: int = 100_000) -> None:
    features = FeatureSet({"tokens": {"extractor": {"kind": "tokens", "name": peers.DINO}}} | fingerprint.BLOCK)
    real = Engine(features).extract(read_figures(data_folder() / "modalities" / "train")).blocks["tokens"].numpy()
    captions = read_figures(data_folder() / "imageclef2016" / "captions.csv")
    words, spread, rng = (
        " ".join(str(figure.caption) for figure in captions).split(),
        real.std(0),
        np.random.default_rng(0),
    )
    with scratch() as folder:
        engine, rows = Engine(features), []
        for start in range(0, count, 1000):
            made: dict[str, dict] = {"tokens": {}, fingerprint.NAME: {}}
            for index in range(start, min(count, start + 1000)):
                content, (first, second) = b"%d" % index, rng.integers(len(real), size=2)
                (folder / f"{index}.jpg").write_bytes(content)
                noise = 0.3 * spread * rng.standard_normal(len(spread), np.float32)
                made["tokens"][hash_bytes(content)] = 0.7 * real[first] + 0.3 * real[second] + noise
                made[fingerprint.NAME][hash_bytes(content)] = rng.integers(256, size=fingerprint.WIDTH).astype(np.uint8)
                caption = " ".join(random.Random(index // 4).sample(words, 80))
                rows.append(
                    {"image": f"{index}.jpg", "label": first * 30 // len(real), "group": index // 4, "caption": caption}
                )
            for name, need in engine.needs.items():
                engine.cache.put(need.table, {hashed: row.tobytes() for hashed, row in made[name].items()})
        write_table(folder / "labels.csv", rows, list(rows[0]))
        cost = figcls(
            "train", f"data.path={folder / 'labels.csv'}", "data.test_share=0", peers.ALONE, f"out={folder / 'run'}"
        )
    record(f"train auto on {count} cached figures", **cost._asdict())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
