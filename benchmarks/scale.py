"""Many figures through `predict`, `evaluate` and the Python API: `python benchmarks/scale.py [FIGURES]`.

`auto` sees 28 px here. Its features keep their width and its network costs next to nothing, so that whatever else
grows with the number of figures shows.
"""

import sys
from pathlib import Path

import peers
import stand_ins
from harness import figcls, record, scratch, timed

from figcls import load
from figcls.data.sources import read_figures

TINY = "+features.tokens.extractor.size=28", peers.ALONE


def ten_times(run: Path, few: Path, many: Path) -> None:
    small, large = (figcls("predict", run, data, "--out", data.with_name("cold.csv")) for data in (few, many))
    record(
        "predict ten times the figures",
        seconds=large.seconds,
        seconds_of_a_tenth=small.seconds,
        ratio=large.seconds / small.seconds,
        peak_mb=large.peak_mb,
        peak_mb_of_a_tenth=small.peak_mb,
    )


def cached(title: str, training: Path, data: Path, count: int) -> None:
    """Train a model that has not answered yet, on figures whose features are cached, and use it."""
    run = data.with_name(title)
    training_command = "train", f"data.path={training}", *TINY, f"out={run}", "overwrite=true"
    if "articles" in title:  # an earlier model has left their meanings in the cache
        figcls(*training_command)
        figcls("predict", run, data, "--out", f"{run}-first.csv")
    cost = figcls(*training_command)
    predict = figcls("predict", run, data, "--out", f"{run}.csv")
    evaluate = figcls("evaluate", run, data, "--out", f"{run}-check")
    figures, model = read_figures(data), load(run)
    inputs = [f.image for f in figures], [f.caption for f in figures], [f.text("fulltext") for f in figures]
    record(
        f"{count} cached figures, {title}",
        training_seconds=cost.seconds,
        predict_per_second=count / predict.seconds,
        api_per_second=count / timed(model.predict, *inputs)[1],
        evaluate_seconds=evaluate.seconds,
    )


def main(count: int = 20_000) -> None:
    with scratch() as folder:
        few, many = (stand_ins.figures(folder / str(size), size) for size in (count // 10, count))
        figcls("train", f"data.path={few / 'images.csv'}", *TINY, f"out={folder / 'first'}", cache=folder / "other")
        ten_times(folder / "first", few / "captions.csv", many / "captions.csv")
        figcls("evaluate", folder / "first", few / "images.csv", many / "images.csv")  # caches their fingerprints
        for texts in ("images", "captions", "articles"):
            cached(f"{texts}, trained on a tenth", few / f"{texts}.csv", many / f"{texts}.csv", count)
        cached("captions, trained on all", many / "captions.csv", many / "captions.csv", count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
