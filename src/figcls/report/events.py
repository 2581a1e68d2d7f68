"""A run's results as TensorBoard events."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tensorboard.compat.proto.summary_pb2 import Summary
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from figcls.data.figure import Figure
from figcls.data.taxonomy import spell_out
from figcls.engine.cache import Cache
from figcls.engine.engine import Engine
from figcls.evaluation.findings import Findings
from figcls.evaluation.metrics import Outcomes
from figcls.features.feature_set import FeatureSet
from figcls.features.sprite import SIDE
from figcls.learners.pca import principal_components
from figcls.models.predictions import Predictions
from figcls.report import tables
from figcls.report.highlights import highlights
from figcls.report.pages import render
from figcls.report.parts import Exhibit, Missing
from figcls.report.wording import SPLITS, caveats, one_line, percent, scored_splits
from figcls.runtime.files import unicode_name

MOST_CURVES, MOST_POINTS, MOST_DIMENSIONS, MOST_PICTURES = 100, 500, 64, 24


def move_events(folder: Path, name: str) -> Path:
    """Move the events that training has written into the new subfolder `name`, and give that.

    An open TensorBoard never forgets what it has read from a folder, so a run that replaces another needs its own.
    """
    (folder / name).mkdir(exist_ok=True)
    for path in list(folder.glob("events.out.tfevents.*")):
        path.rename(folder / name / path.name)
    return folder / name


def write_events(
    findings: Findings,
    metrics: Mapping[str, Any],
    exhibits: Mapping[str, Exhibit],
    missing: Sequence[Missing],
    folder: Path,
    cache: Cache,
) -> None:
    """Write everything directly into `folder`, which TensorBoard then shows as one run, wherever it is moved.

    TensorBoard opens the tags that come first in the alphabet, so no number or picture may come before `accuracy`.
    """
    splits = scored_splits(metrics)
    with unicode_name(folder) as name, SummaryWriter(str(name), max_queue=1000) as writer:
        _hyperparameters(writer, findings, metrics)
        for split in splits:
            for score in ("accuracy", "macro_f1", "calibration_error"):
                if metrics[split][score] is not None:
                    writer.add_scalar(f"{score}/{split}", metrics[split][score], 0)
        said = caveats(metrics) + highlights(findings, metrics) + findings.notes
        _text(writer, "about", said, tables.scores(metrics))
        if missing:
            _text(writer, "not_in_this_run", [f"{part.title}. {part.cause}" for part in missing], [])
        for tag, exhibit in exhibits.items():
            _exhibit(writer, tag, exhibit)
        if splits:
            _precision_recall(writer, Outcomes.of(findings.splits[splits[0]]))
        for split in SPLITS:
            if split in findings.splits and (embedding := findings.splits[split].embedding) is not None:
                _projector(writer, split, findings.splits[split], embedding, cache)
                break


def _add(writer: SummaryWriter, summary: Summary) -> None:
    assert writer.file_writer is not None
    writer.file_writer.add_summary(summary, 0)


def _hyperparameters(writer: SummaryWriter, findings: Findings, metrics: Mapping[str, Any]) -> None:
    settings = {"experiment": findings.experiment, "synthetic": findings.synthetic, **findings.settings}
    # HParams puts five settings before the scores, which pushes those off most screens. So the headline is one too.
    settings |= {f"accuracy ({SPLITS[name]})": metrics[name]["accuracy"] for name in scored_splits(metrics)[:1]}
    plain = {name: value if type(value) in (int, float) else one_line(str(value)) for name, value in settings.items()}
    # `add_hparams` would start a second run in a subfolder, and declare the columns. TensorBoard obeys the first
    # declaration that it meets, which hides the settings of other experiments; without one, it shows them all.
    _, start, end = hparams(plain, {})
    _add(writer, start)
    _add(writer, end)


def _exhibit(writer: SummaryWriter, tag: str, exhibit: Exhibit) -> None:
    if exhibit.plot:
        _image(writer, tag, exhibit.plot)
    rows = list(exhibit.rows)
    for number, card in enumerate(exhibit.cards, 1):
        label, predicted = card.figure.label or "?", card.predicted
        row = {"#": number, "Figure": card.figure.id, "Label": spell_out(label), "Predicted": spell_out(predicted)}
        rows.append(row | {"Confidence": card.confidence, "Caption": (card.figure.caption or "")[:600]})
        if card.picture and number <= MOST_PICTURES:
            _image(
                writer, f"{tag}/{number:02} {label}, predicted {predicted} ({percent(card.confidence)})", card.picture
            )
    _text(writer, tag, [exhibit.text], rows)


def _text(writer: SummaryWriter, tag: str, paragraphs: list[str], rows: tables.Rows) -> None:
    writer.add_text(tag, render("tensorboard.html", paragraphs=paragraphs, rows=rows), 0)


def _image(writer: SummaryWriter, tag: str, file: bytes) -> None:
    """Add a picture that is encoded already. `add_image` would take pixels and encode them again."""
    width, height = Image.open(io.BytesIO(file)).size
    image = Summary.Image(height=height, width=width, colorspace=3, encoded_image_string=file)
    _add(writer, Summary(value=[Summary.Value(tag=one_line(tag), image=image)]))


def _precision_recall(writer: SummaryWriter, outcomes: Outcomes) -> None:
    support = outcomes.truth.bincount()
    for index in support.argsort(descending=True, stable=True)[:MOST_CURVES].tolist():
        if support[index]:
            tag = one_line(f"pr_curves/{spell_out(outcomes.classes[index])}")
            writer.add_pr_curve(tag, outcomes.truth == index, outcomes.probabilities[:, index], 0)


def _projector(writer: SummaryWriter, split: str, predictions: Predictions, embedding: Tensor, cache: Cache) -> None:
    readable = [row for row, error in enumerate(predictions.errors) if not error]
    if len(readable) < 2:
        return
    rows = sorted(np.random.default_rng(0).permutation(readable)[:MOST_POINTS].tolist())
    figures, predicted = [predictions.figures[row] for row in rows], predictions.predicted
    metadata = [
        [one_line(text) for text in (spell_out(figure.label or "?"), spell_out(str(predicted[row])), figure.id)]
        for row, figure in zip(rows, figures, strict=True)
    ]
    writer.add_embedding(
        principal_components(
            embedding[rows].nan_to_num(), MOST_DIMENSIONS
        ),  # few, since the projector's files are text
        metadata,
        _sprites(figures, cache),
        tag=split,
        metadata_header=["label", "predicted", "id"],
    )


def _sprites(figures: Sequence[Figure], cache: Cache) -> Tensor | None:
    """(n, 3, SIDE, SIDE) in 0..1, black where there is no image. None if no figure has one."""
    block = Engine(FeatureSet({"a": {"extractor": {"kind": "sprite"}}}), cache).extract(figures).blocks.get("a")
    return None if block is None else block.view(-1, 3, SIDE, SIDE) / 255
