"""`auto` beside its peers on five real tasks, and how far it can be trusted.

`python benchmarks/accuracy.py [JOB...]`, of tasks, few_labels, trust, two_wanted, captions, corrections and fine_tuned
(the last takes hours on a CPU, and runs only when named). Test figures are only scored; nothing here chooses a setting.
"""

import json
import random
import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
import peers
from harness import data_folder, record
from sklearn.metrics import f1_score

import figcls
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table
from figcls.engine.engine import Engine
from figcls.evaluation.bootstrap import accuracy_interval, difference_interval
from figcls.features.feature_set import FeatureSet
from figcls.train import train

TASKS = {"panels": ("panels/manifest.csv", "label"), "modalities": ("modalities", "label")}
TASKS |= {name: ("medpix", name) for name in ("label", "plane", "region")}
COLUMNS = ["id", "image", "label", "caption", "fulltext", "group", "split"]
SCRATCH = tempfile.TemporaryDirectory()


def figures_of(task: str, split: str) -> list:
    folder, column = TASKS[task]
    return [figure for figure in read_figures(data_folder() / folder, column) if figure.split == split]


def auto(figures: list, *settings: str) -> Path:
    """Train, and give the run folder."""
    for old in sorted(Path(SCRATCH.name).iterdir(), key=lambda path: path.stat().st_mtime)[:-3]:
        shutil.rmtree(old)  # each holds 300 MB
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    write_table(folder / "data.csv", ({name: getattr(f, name) for name in COLUMNS} for f in figures), COLUMNS)
    return train(f"data.path={folder / 'data.csv'}", f"out={folder / 'run'}", *settings).out


def predict(run: Path, figures: list):
    return figcls.load(run).predict(*([getattr(f, name) for f in figures] for name in ("image", "caption", "fulltext")))


@cache
def embeddings(source: str) -> dict[Path, np.ndarray]:
    """SigLIP's output for each picture. `auto` needs it too, so it is taken from figcls's cache."""
    figures, extractor = read_figures(data_folder() / source), {"kind": "embedding", "name": peers.SIGLIP}
    blocks = Engine(FeatureSet({"a": {"extractor": extractor, "part": "embedding"}})).extract(figures).blocks
    return dict(zip((figure.image for figure in figures), blocks["a"].numpy(), strict=True))


def probe(task: str, training: list, test: list) -> np.ndarray:
    X, new = ([embeddings(TASKS[task][0])[figure.image] for figure in figures] for figures in (training, test))
    return peers.probe(np.stack(X), [figure.label for figure in training]).predict(np.stack(new))


def right(answers, test: list) -> np.ndarray:
    return np.asarray(answers) == [figure.label for figure in test]


def scores(answers, test: list) -> dict:
    interval = accuracy_interval(right(answers, test), [figure.group for figure in test])
    macro_f1 = f1_score([figure.label for figure in test], list(answers), average="macro")
    return {"accuracy": float(right(answers, test).mean()), "interval": span(interval), "macro_f1": float(macro_f1)}


def span(interval: tuple[float, float]) -> str:
    return "{:.3f} to {:.3f}".format(*interval)


def without_text(figures: list) -> list:
    return [replace(figure, caption=None, fulltext=None) for figure in figures]


def tasks() -> None:
    for task in TASKS:
        training, test = figures_of(task, "train"), figures_of(task, "test")
        run = auto(training + test)
        ours, theirs = predict(run, test)["predicted"], probe(task, training, test)
        gap = difference_interval(right(ours, test), right(theirs, test), [figure.group for figure in test])
        calibration = json.loads((run / "metrics.json").read_bytes())["test"]["calibration_error"]
        record(
            f"accuracy, {task}, auto", **scores(ours, test), calibration_error=calibration, lead_over_probe=span(gap)
        )
        record(f"accuracy, {task}, probe", **scores(theirs, test))
        if training[0].caption:
            runs = {"trained_with_text": run, "trained_without": auto(without_text(training))}
            given_none = {name: predict(run, without_text(test))["predicted"] for name, run in runs.items()}
            record(
                f"accuracy, {task}, auto given no text",
                **{n: float(right(a, test).mean()) for n, a in given_none.items()},
            )


def few_labels(each: int = 10, seeds: int = 5) -> None:
    for task in TASKS:
        by_class, test, errors = defaultdict(list), figures_of(task, "test"), defaultdict(list)
        for figure in figures_of(task, "train"):
            by_class[figure.label].append(figure)
        for draw in map(random.Random, range(seeds)):
            few = [figure for own in by_class.values() for figure in draw.sample(own, min(each, len(own)))]
            answers = predict(run := auto(few, "data.test_share=0"), test)["predicted"]
            errors["auto_error"].append(1 - right(answers, test).mean())
            if beside := [f for f in test if "blot" in (f.caption or "").lower() and f.label != "GGEL"]:
                for name, given in (("neighbours_as_blots", beside), ("without_their_captions", without_text(beside))):
                    errors[name].append((predict(run, given)["predicted"] == "GGEL").mean())
            errors["probe_error"].append(1 - right(probe(task, few, test), test).mean())
        record(f"accuracy, {task}, {each} figures a class", **{name: fmean(values) for name, values in errors.items()})


def corrections(seeds: int = 3) -> None:
    """Correct `pretrained`'s mistakes on a third of `modalities/train`, and score the rest, which it never saw."""
    figures = figures_of("modalities", "train")
    before = right(guesses := predict("pretrained", figures)["predicted"].to_numpy(), figures)
    labels, results = np.array([figure.label for figure in figures]), []
    for seed in range(seeds):
        seen = np.random.default_rng(seed).random(len(figures)) < 1 / 3
        wrong = [figures[row] for row in np.flatnonzero(seen & ~before)]
        after = right(predict(auto(wrong, "base=pretrained"), figures)["predicted"], figures)
        untouched = ~seen & ~np.isin(labels, [*labels[seen & ~before], *guesses[seen & ~before]])
        results.append([len(wrong), *(own[rows].mean() for rows in (~seen, untouched) for own in (before, after))])
    names = "corrections", "before", "after", "untouched_before", "untouched_after"
    record("accuracy, correcting pretrained", **dict(zip(names, np.mean(results, 0).tolist(), strict=True)))


def trust() -> None:
    run = auto(figures_of("label", "train"))
    strangers = [figure for figure in figures_of("modalities", "test") if not figure.label.startswith("DR")]
    sets = {"non_radiology": strangers, "medpix_test": figures_of("label", "test")}
    record("flagged unfamiliar", **{name: float(predict(run, own)["unfamiliar"].mean()) for name, own in sets.items()})

    figures, found = figures_of("modalities", "train"), []
    classes, count = sorted({figure.label for figure in figures}), round(0.05 * len(figures))
    for draw in map(random.Random, range(3)):
        flips = {f.id: draw.choice([c for c in classes if c != f.label]) for f in draw.sample(figures, count)}
        run = auto([replace(figure, label=flips.get(figure.id, figure.label)) for figure in figures])
        found.append(fmean(row["id"] in flips for row in read_table(run / "suspects.csv")[:count]))
    record("flipped labels in the top 5 % of suspects", mean=fmean(found), least=min(found))


def two_wanted(each: int = 10, others: int = 48, seeds: int = 5) -> None:
    """A curator's usual case: gels and light micrographs, among sixteen classes that are all labelled `other`."""
    training, test = (
        [replace(f, label=f.label if f.label in ("GGEL", "DMLI") else "other") for f in figures_of("modalities", split)]
        for split in ("train", "test")
    )
    counts, results = {"GGEL": each, "DMLI": each, "other": others}, []
    for draw in map(random.Random, range(seeds)):
        few = [
            f for label, count in counts.items() for f in draw.sample([f for f in training if f.label == label], count)
        ]
        results.append(scores(predict(auto(few), test)["predicted"], test))
    record("accuracy, two wanted classes", **{key: fmean(r[key] for r in results) for key in ("accuracy", "macro_f1")})


def captions() -> None:
    figures = read_figures(data_folder() / "imageclef2016" / "captions.csv")
    runs = [auto(figures, "data.test_share=0", "analysis.k_fold=true", f"seed={seed}") for seed in range(3)]
    folds = [
        json.loads((run / "metrics.json").read_bytes())["analyses"]["k_fold"]["rows"][0]["accuracy"] for run in runs
    ]
    record(
        "accuracy, ImageCLEF captions, auto, five grouped folds", mean=fmean(folds), least=min(folds), most=max(folds)
    )


def fine_tuned() -> None:
    for task in TASKS:
        training, test = figures_of(task, "train"), figures_of(task, "test")
        answers = peers.fine_tuned([f.image for f in training], [f.label for f in training], [f.image for f in test])
        record(f"accuracy, {task}, fine-tuned ResNet-50", **scores(answers, test))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (tasks, few_labels, trust, two_wanted, captions, corrections, fine_tuned)}
    for name in sys.argv[1:] or list(jobs)[:-1]:
        jobs[name]()
