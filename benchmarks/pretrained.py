"""The shipped model: the commands that use it, and its scores.

`python benchmarks/pretrained.py [JOB...]`, of one_image, articles and scores. The last scores the test splits,
so it runs only when it is named.
"""

import sys
from collections import Counter
from dataclasses import replace
from statistics import median

import peers
from harness import data_folder, figcls, python, record, scratch

from figcls import load
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table
from figcls.evaluation.metrics import measure
from figcls.models.predictions import Predictions

REPEATS = 5


def test_figures(source: str) -> list:
    return [figure for figure in read_figures(data_folder() / source) if figure.split == "test"]


def one_image() -> None:
    """Whole processes, each on a picture that is new to it. The first also converts the networks."""
    images = [figure.image for figure in test_figures("panels")[::50][: 2 * REPEATS]]
    with scratch():
        first = figcls("predict", "pretrained", data_folder() / "modalities/train/GSYS").seconds
        ours = [figcls("predict", "pretrained", image).seconds for image in images]
    bare = {
        name: median(python(peers.__file__, getattr(peers, name), images[0]).seconds for _ in range(REPEATS))
        for name in ("SIGLIP", "DINO")
    }
    times = {"median": median(ours), "slowest": max(ours), "bare_siglip": bare["SIGLIP"], "bare_dino": bare["DINO"]}
    record("predict one image, whole process, pretrained, seconds", **times, first_folder=first)


def articles() -> None:
    """Whole commands."""
    source = data_folder() / "articles"
    with scratch() as folder:
        figcls("predict", "pretrained", data_folder() / "modalities/train/GSYS")  # which converts the networks
        cold, cached = (figcls("sort", source, "--out", folder / name) for name in ("cold", "cached"))
        rows = [row for row in read_table(folder / "cold/manifest.csv") if row["predicted"]]
        rows[0]["label"] = "GSYS"
        write_table(folder / "cold/labels.csv", rows, list(rows[0]))
        training = figcls("train", f"data.path={folder / 'cold/labels.csv'}", f"out={folder / 'run'}")
    times = {"cold_seconds": cold.seconds, "cached_seconds": cached.seconds, "peak_mb": cold.peak_mb}
    record("sort four articles", panels=len(rows), **times, correcting_seconds=training.seconds)


def scores() -> None:
    model, panels = load("pretrained"), test_figures("panels")
    sets = {"panels": panels, "panels, pictures alone": [replace(figure, caption=None) for figure in panels]}
    sets |= {"modalities": test_figures("modalities"), "bad cuts": test_figures("panels/not_panels.csv")}
    for name, figures in sets.items():
        answers = Predictions.join(list(model.stream(figures)))
        found = {flag: float(getattr(answers, flag).double().mean()) for flag in model.model.flags}
        if name != "bad cuts":
            metrics = measure(answers)
            found |= {key: metrics[key] for key in ("accuracy", "macro_f1", "calibration_error")}
            found["interval"] = "{:.3f} to {:.3f}".format(*metrics["accuracy_interval"])
            mistakes = Counter(
                f"{f.label} as {p}" for f, p in zip(figures, answers.predicted, strict=True) if f.label != p
            )
            found["commonest_mistakes"] = ", ".join(f"{pair} {count}" for pair, count in mistakes.most_common(5))
        record(f"pretrained on {name}", figures=len(figures), **found)


if __name__ == "__main__":
    for job in sys.argv[1:] or ("one_image", "articles"):
        {"one_image": one_image, "articles": articles, "scores": scores}[job]()
