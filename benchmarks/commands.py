"""What users wait for besides the network: start-up, one image, large files, cached figures and many figures."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import peers
from harness import data_folder, figcls, record, seconds
from PIL import Image
from stand_ins import thumbnails

from figcls import load


def process(*arguments: object, cache: Path | None = None) -> float:
    """The median seconds of a whole Python process, with an empty feature cache each time unless one is given."""

    def job() -> None:
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | {"FIGCLS_CACHE": str(cache or empty)}
            subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True, check=False)

    return seconds(job, warm_up=False)


def start_up(runs: dict[str, Path], image: Path) -> None:
    record(
        "start-up, seconds",
        help=process("-m", "figcls", "--help"),
        mistyped_predict=process("-m", "figcls", "predict", runs[peers.DINO], "nowhere"),
        mistyped_train=process("-m", "figcls", "train", "data.path=nowhere"),
    )
    for backbone, run in runs.items():
        ours, bare = process("-m", "figcls", "predict", run, image), process(peers.__file__, backbone, image)
        record(f"predict one image, whole process, {run.name}", seconds=ours, bare_timm_seconds=bare)


def file_sizes(run: Path, sources: list[Path], scratch: Path) -> None:
    """Through the Python API, on files that are not cached."""
    model, network = load(run), peers.network(peers.DINO)
    model.predict(sources[0])
    for side, suffix, options in ((320, "jpg", {}), (4000, "jpg", {}), (4000, "tif", {"compression": "tiff_lzw"})):
        paths = [scratch / f"{side}-{index}.{suffix}" for index in range(len(sources))]
        for source, path in zip(sources, paths, strict=True):
            Image.open(source).convert("RGB").resize((side, side * 3 // 4)).save(path, **options)
        jobs = {
            "one_figure_ms": (lambda paths=paths: model.predict(paths[0]), 1),
            "ms": (lambda paths=paths: model.predict(paths[1:]), len(paths) - 1),
            "plain_timm_ms": (lambda paths=paths: peers.plain_loop(network, paths), len(paths)),
            "pillow_decode_ms": (lambda paths=paths: [Image.open(path).load() for path in paths], len(paths)),
        }
        times = {name: 1000 * seconds(job, 1, False) / count for name, (job, count) in jobs.items()}
        record(f"model.predict, auto, {side}-pixel {suffix}", **times)


def ten_times(training: list[str], scratch: Path, count: int) -> None:
    """At 28 px the network costs next to nothing, so that whatever else grows with the number of figures shows."""
    run, cache = scratch / "small", scratch / "cache"
    figcls("train", *training, "+features.tokens.extractor.size=28", f"out={run}")
    figures = {}
    for size in (count // 10, count):
        folder = thumbnails(scratch / f"thumbnails-{size}", size)
        cost = figcls("predict", run, folder, "--out", scratch / f"{size}.csv", cache=cache)
        figures |= {f"seconds_{size}": cost.seconds, f"peak_mb_{size}": cost.peak_mb}
    record("predict ten times the figures, auto at 28 px", **figures)
    figcls("train", *training, "+features.tokens.extractor.size=28", "seed=1", f"out={run}-again")
    again = figcls("predict", f"{run}-again", folder, "--out", scratch / "again.csv", cache=cache)
    record(
        f"predict {count} cached figures with a retrained auto, whole process", figures_per_second=count / again.seconds
    )


def main(count: int = 20_000) -> None:
    modalities = data_folder() / "modalities"
    images = sorted((modalities / "test").glob("*/*.jpg"))[::25]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        runs = {peers.DINO: scratch / "auto", peers.RESNET: scratch / "resnet_pinv"}
        for backbone, run in runs.items():
            figcls("train", f"experiment={run.name}", f"backbone={backbone}", f"data.path={modalities}", f"out={run}")
        start_up(runs, images[0])
        ten_times([f"data.path={modalities}"], scratch, count)
        os.environ["FIGCLS_CACHE"] = str(scratch / "empty")
        file_sizes(runs[peers.DINO], images, scratch)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
