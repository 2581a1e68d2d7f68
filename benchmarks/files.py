"""Small and large files through the Python API, beside a plain timm loop and beside Pillow's decoding alone.

Then the commands on 50 of the large TIFFs: cold, and again with their features cached.
"""

import os
import time
from pathlib import Path

import peers
import stand_ins
from harness import figcls, record, scratch, seconds, timed
from PIL import Image

from figcls import load
from figcls.engine.image_hashes import SETTLED

COUNT = 50
KINDS = {
    "64-pixel JPEG": (64, "jpg", {}),
    "320-pixel JPEG": (320, "jpg", {}),
    "4000-pixel JPEG": (4000, "jpg", {}),
    "4000-pixel Deflate TIFF": (4000, "tif", {"compression": "tiff_adobe_deflate"}),
    "4000-pixel plain TIFF": (4000, "tif", {}),
    "4000-pixel LZW TIFF": (4000, "tif", {"compression": "tiff_lzw"}),
}


def api(kind: str, model, network, paths: list[Path]) -> None:
    one, many = paths[:5], paths[5:]
    record(
        f"model.predict, auto, {kind}, ms a figure",
        one_at_a_time=1000 * timed(lambda: [model.predict(path) for path in one])[1] / len(one),
        plain_timm_one_at_a_time=1000 * timed(lambda: [peers.plain_loop(network, [p]) for p in one])[1] / len(one),
        many=1000 * timed(model.predict, many)[1] / len(many),
        plain_timm_many=1000 * timed(peers.plain_loop, network, many)[1] / len(many),
        cached=1000 * seconds(lambda: model.predict(paths)) / len(paths),
        pillow_decoding_alone=1000 * timed(lambda: [Image.open(path).load() for path in many])[1] / len(many),
    )


def commands(kind: str, data: Path, run: Path) -> None:
    jobs = {
        "train": ("train", f"data.path={data}", peers.ALONE, f"out={run}-large", "overwrite=true"),
        "predict": ("predict", run, data, "--out", f"{run}.csv", "--overwrite"),
        "evaluate": ("evaluate", run, data, "--out", f"{run}-check", "--overwrite"),
        "review": ("review", data, "--out", f"{run}.html"),
    }
    for name, arguments in jobs.items():
        cold, cached = (figcls(*arguments, cache=run.with_name(f"{name}-{kind}")).seconds for _ in range(2))
        record(f"{name}, auto, {COUNT} of {kind}", cold_seconds=cold, cached_seconds=cached)


def main() -> None:
    with scratch() as folder:
        run, network = folder / "run", peers.network(peers.DINO)
        first = stand_ins.figures(folder / "first", COUNT, 200, classes=4)
        figcls("train", f"data.path={first / 'captions.csv'}", peers.ALONE, f"out={run}")
        model = load(run)
        model.predict(first / "files/0.jpg"), peers.plain_loop(network, [first / "files/0.jpg"])
        for kind, (side, suffix, saving) in KINDS.items():
            data = stand_ins.figures(folder / kind, COUNT, side, suffix, classes=4, **saving)
            os.sync()  # or writing them out would be timed too
            time.sleep(SETTLED / 1e9)
            api(kind, model, network, sorted(data.glob(f"files/*.{suffix}")))
            if kind in ("64-pixel JPEG", "4000-pixel LZW TIFF"):
                commands(kind, data / "captions.csv", run)


if __name__ == "__main__":
    main()
