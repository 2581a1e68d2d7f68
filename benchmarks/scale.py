"""Many figures through `predict`, `evaluate` and the Python API: `python benchmarks/scale.py [FIGURES]`.

With `--only-articles` it times just cached prediction with captions and articles.

`auto` sees 28 px here. Its features keep their width and its network costs next to nothing, so that whatever else
grows with the number of figures shows.
"""

import argparse
from itertools import cycle
from pathlib import Path
from statistics import median

import peers
import stand_ins
from harness import figcls, record, scratch, timed

from figcls import load
from figcls.data.sources import read_figures
from figcls.engine.image_hashes import image_hashes
from figcls.runtime.hashing import hash_bytes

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


def borrow_features(run: Path, few: Path, many: Path) -> None:
    """Fill the cache for the figures `many` with the rows of `few`, which is much quicker than computing their own."""
    engine, sets = load(run).engine, [read_figures(data) for data in (few, many)]
    for need in engine.needs.values():
        if need.table:
            known, new = (
                image_hashes(own, engine.cache)[0]
                if need.reads == "image"
                else [hash_bytes(f.text(need.reads)) for f in own]
                for own in sets
            )
            engine.cache.put(need.table, dict(zip(new, cycle(engine.cache.get(need.table, known).values()))))


def articles_alone(folder: Path, few: Path, many: Path, count: int) -> None:
    figcls("train", f"data.path={few}", *TINY, f"out={folder / 'run'}")
    borrow_features(folder / "run", few, many)
    seconds = median(figcls("predict", folder / "run", many, "--out", folder / f"{n}.csv").seconds for n in range(3))
    record(f"{count} figures with borrowed cached features, articles", predict_per_second=count / seconds)


def main(count: int = 20_000, only_articles: bool = False) -> None:
    with scratch() as folder:
        few, many = (stand_ins.figures(folder / str(size), size) for size in (count // 10, count))
        if only_articles:
            articles_alone(folder, few / "articles.csv", many / "articles.csv", count)
            return
        figcls("train", f"data.path={few / 'images.csv'}", *TINY, f"out={folder / 'first'}", cache=folder / "other")
        ten_times(folder / "first", few / "captions.csv", many / "captions.csv")
        figcls("evaluate", folder / "first", few / "images.csv", many / "images.csv")  # caches their fingerprints
        for texts in ("images", "captions", "articles"):
            cached(f"{texts}, trained on a tenth", few / f"{texts}.csv", many / f"{texts}.csv", count)
        cached("captions, trained on all", many / "captions.csv", many / "captions.csv", count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Many figures through `predict`, `evaluate` and the Python API.")
    parser.add_argument("count", type=int, nargs="?", default=20_000)
    parser.add_argument("--only-articles", action="store_true")
    main(**vars(parser.parse_args()))
