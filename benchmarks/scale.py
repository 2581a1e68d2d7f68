"""Many figures through every interface: `python benchmarks/scale.py [FIGURES]`.

`auto` sees 28 px here. Its features keep their width and its network costs next to nothing, so that whatever else
grows with the number of figures shows. `review` has no such setting, and runs the whole network.
"""

import sys
from pathlib import Path

import stand_ins
from harness import figcls, python, record, scratch, timed

from figcls import load
from figcls.data.sources import read_figures

TINY = "+features.tokens.extractor.size=28"
CONTACT_SHEET = """
import base64, csv, io, itertools, pathlib, sys
from PIL import Image
table = pathlib.Path(sys.argv[1])
with open(sys.argv[2], "w") as page:
    for row in itertools.islice(csv.DictReader(table.open()), 5000):
        image, file = Image.open(table.parent / row["image"]), io.BytesIO()
        image.thumbnail((134, 134))
        image.save(file, "JPEG", quality=85)
        page.write(f'<img src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">{row["caption"]}')
"""
"""The peer of `review`: as many thumbnails of the same size, in a page that does nothing."""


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
    for settings in (["data.test_share=0.1"], []):  # the first fills the cache
        cost = figcls("train", f"data.path={training}", TINY, *settings, f"out={run}", "overwrite=true")
    if "articles" in title:  # their meanings too
        figcls("predict", run, data, "--out", f"{run}-first.csv")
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


def review(data: Path, count: int) -> None:
    page = data.with_name("review.html")
    cold, again = (figcls("review", data, "--out", page).seconds for _ in range(2))
    record(
        f"review of {count} figures",
        cold_seconds=cold,
        cached_seconds=again,
        sample_seconds=figcls("review", data, "--out", page, "--sample", min(5000, count // 4)).seconds,
        contact_sheet_seconds=python("-c", CONTACT_SHEET, data, page).seconds,
    )


def main(count: int = 20_000) -> None:
    with scratch() as folder:
        few, many = (stand_ins.figures(folder / str(size), size) for size in (count // 10, count))
        figcls("train", f"data.path={few / 'images.csv'}", TINY, f"out={folder / 'first'}", cache=folder / "other")
        ten_times(folder / "first", few / "captions.csv", many / "captions.csv")
        figcls("evaluate", folder / "first", many / "images.csv")  # caches their fingerprints
        for texts in ("images", "captions", "articles"):
            cached(f"{texts}, trained on a tenth", few / f"{texts}.csv", many / f"{texts}.csv", count)
        cached("captions, trained on all", many / "captions.csv", many / "captions.csv", count)
        review(many / "captions.csv", count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
