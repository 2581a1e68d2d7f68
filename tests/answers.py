"""Predictions made to order, for the tests of metrics and reports."""

import json

import torch

from figcls.data.figure import Figure
from figcls.data.tables import write_table
from figcls.evaluation.metrics import measure
from figcls.models.predictions import Predictions


def answers(labels, predicted, confidence=0.9, classes=None, groups=None):
    """A prediction of None is an unreadable figure. The other classes share what the confidence leaves."""
    classes = list(classes or sorted({name for name in [*labels, *predicted] if name}))
    confidence = torch.as_tensor(confidence, dtype=torch.float32).expand(len(labels))
    probabilities = ((1 - confidence) / max(len(classes) - 1, 1))[:, None].repeat(1, len(classes))
    for row, name in enumerate(predicted):
        if name:
            probabilities[row, classes.index(name)] = confidence[row]
        else:
            probabilities[row] = 0
    figures = [Figure(f"f{row}", label=label, group=groups and groups[row]) for row, label in enumerate(labels)]
    return Predictions(figures, classes, probabilities, [None if name else "not an image" for name in predicted])


def noisy(classes, n, skill=4.0, seed=0):
    """A calibrated classifier that sees the class through Gaussian noise, on figures in groups of two."""
    generator = torch.Generator().manual_seed(seed)
    truth = torch.arange(n) % len(classes)
    seen = torch.randn(n, len(classes), generator=generator) + skill * torch.eye(len(classes))[truth]
    figures = [
        Figure(f"f{row}", label=classes[index], group=f"g{row // 2}") for row, index in enumerate(truth.tolist())
    ]
    return Predictions(figures, list(classes), (skill * seen).softmax(1), [None] * n, embedding=seen)


def write_run(folder, labels, predicted, experiment="auto", overrides=(), label_column="label", order=1, **columns):
    """A run folder as far as `compare` reads it. `columns` replace those of predictions.csv."""
    predictions = answers(labels, predicted, groups=columns.get("group"))
    columns = {
        "id": [f"{folder.name}/{row}.png" for row in range(len(labels))],
        "image": [""] * len(labels),
        "fingerprint": [f"hash{row}" for row in range(len(labels))],
        "split": ["test"] * len(labels),
        label_column: labels,
        "predicted": [name or "" for name in predicted],
    } | columns
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)][::order]
    folder.mkdir(parents=True)
    rows += [rows[0] | {"split": "train"}, rows[0] | {label_column: ""}]
    write_table(folder / "predictions.csv", rows, list(columns))
    metrics = {"experiment": experiment, "synthetic": False, "label_column": label_column, "test": measure(predictions)}
    (folder / "metrics.json").write_text(json.dumps(metrics))
    (folder / "config.yaml").write_text(json.dumps({"overrides": list(overrides)}))
    return folder
