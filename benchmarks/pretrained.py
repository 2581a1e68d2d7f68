"""The shipped model: its speed beside a plain SigLIP loop, the commands that use it, and its scores.

`python benchmarks/pretrained.py [JOB...]`, of speed, articles and scores. The last scores the test splits, so it runs
only when it is named.
"""

import random
import sys
from collections import Counter
from dataclasses import replace

import peers
from harness import data_folder, figcls, record, scratch, timed

from figcls import load
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table
from figcls.engine.cache import Cache
from figcls.engine.predictor import Predictor
from figcls.evaluation.metrics import measure
from figcls.models.predictions import Predictions

COUNT = 400


def test_figures(source: str) -> list:
    return [figure for figure in read_figures(data_folder() / source) if figure.split == "test"]


def speed() -> None:
    """From files, with the models loaded and nothing cached. The panels are not of the training split."""
    figures = random.Random(0).sample(test_figures("panels"), COUNT)
    paths, captions = [figure.image for figure in figures], [figure.caption for figure in figures]
    _, plain = timed(peers.plain_loop, peers.network(peers.SIGLIP, pretrained=False), paths)
    model = load("pretrained", cache=False).model
    for precision in ("auto", "float32"):
        for extractor in model.features.extractors.values():
            extractor.precision = precision
        predictor = Predictor(model, Cache(False))
        captioned, alone = (timed(predictor.predict, paths, texts)[1] for texts in (captions, None))
        rates = {"with_captions": COUNT / captioned, "pictures_alone": COUNT / alone, "plain_siglip": COUNT / plain}
        used = predictor.engine.extractors["tokens"].arithmetic(model.features.device)
        record(f"pretrained, panels a second, {used}", **rates)


def articles() -> None:
    """Whole commands."""
    source = data_folder() / "articles"
    with scratch() as folder:
        cold, cached = (figcls("sort", source, "--out", folder / name) for name in ("cold", "cached"))
        rows = [row for row in read_table(folder / "cold/manifest.csv") if row["predicted"]]
        one = figcls("predict", "pretrained", folder / "cold" / rows[0]["image"], cache=folder / "empty")
        rows[0]["label"] = "GSYS"
        write_table(folder / "cold/labels.csv", rows, list(rows[0]))
        training = figcls("train", f"data.path={folder / 'cold/labels.csv'}", f"out={folder / 'run'}")
    times = {"cold_seconds": cold.seconds, "cached_seconds": cached.seconds, "peak_mb": cold.peak_mb}
    record("sort four articles", panels=len(rows), **times, correcting_seconds=training.seconds)
    record("predict one image, whole process, pretrained", seconds=one.seconds)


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
    for job in sys.argv[1:] or ("speed", "articles"):
        {"speed": speed, "articles": articles, "scores": scores}[job]()
