"""`figcls evaluate`: a run folder, less the model, for a trained model on other labelled figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import Tensor

from figcls.data.columns import find_column
from figcls.data.demo import is_synthetic
from figcls.data.figure import Figure
from figcls.data.groups import find_groups, related
from figcls.data.sources.runs import training_figures
from figcls.data.tables import write_table
from figcls.engine.cache import Cache
from figcls.engine.engine import Engine
from figcls.engine.gathering import Extracted
from figcls.engine.predictor import Predictor
from figcls.errors import FigclsError
from figcls.evaluation.findings import Findings
from figcls.features import fingerprint
from figcls.features.feature_set import FeatureSet
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.report.results import write_results
from figcls.runtime.console import collect_notes, log, progress
from figcls.runtime.runs import Run

MOST_EMBEDDED = 20_000
"""With more figures, the projector is left out, as their features would all have to be kept."""


def evaluate_model(
    predictor: Predictor, folder: Path, figures: list[Figure], label: str, sources: Sequence[Path], run: Run
) -> dict[str, Any]:
    """Score the model from `folder` on the figures' test split or, if they have none, on all that are labelled."""
    model, cache = predictor.model, predictor.engine.cache
    with collect_notes() as notes:
        run.resume_or_clear("")
        scored = _choose(figures, model, label)
        answers, prints, thumbnails = _predict(model, figures, cache)
        test = answers.select(scored)
        if None not in test.errors:
            raise FigclsError(f"No figure could be read. The first cause: {test.errors[0]}")
        settings = {"model": str(folder), "data": ", ".join(map(str, sources)), "label": label}
        synthetic = is_synthetic(test.figures)
        findings = Findings(model.about["experiment"], settings, {"test": test}, label, synthetic, notes)
        findings.why_no_out_of_fold = "An evaluation trains nothing, so see the report of the model's own run."
        if len(figures) > MOST_EMBEDDED:
            findings.missing["TensorBoard's projector"] = f"It is left out for more than {MOST_EMBEDDED:,} figures."
        _group(findings, folder, figures, scored, prints, thumbnails, cache)
        rows = (
            row | {"fingerprint": print_, "split_group": figure.split_group}
            for row, figure, print_ in zip(answers.rows(run.out), figures, prints, strict=True)
        )
        write_table(run.files / "predictions.csv", rows, [*predictor.columns(figures), "fingerprint", "split_group"])
        (run.files / "config.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")
        return write_results(findings, run.files, run.out, cache)


def _choose(figures: list[Figure], model: Model, label: str) -> list[int]:
    """The rows to score, which are marked as the test split."""
    labelled = [row for row, figure in enumerate(figures) if figure.label is not None]
    scored = [row for row in labelled if figures[row].split == "test"] or labelled
    if len(scored) < len(labelled):
        log.warning(f"Only the {len(scored):,} figures of the test split are scored.")
    unknown = sorted({str(figures[row].label) for row in scored} - set(model.classes))
    if all(figures[row].label not in model.classes for row in scored):
        raise FigclsError(
            f"The model knows none of these labels ({', '.join(unknown[:5])}): its classes are "
            f"{', '.join(model.classes[:30])}. If a manifest has them elsewhere than in `{label}`, use --label COLUMN."
        )
    if unknown:
        log.warning(f"The model does not know the label {', '.join(unknown)}, so such figures count as wrong.")
    for row in scored:
        figures[row].split = "test"
    return scored


def _predict(model: Model, figures: list[Figure], cache: Cache) -> tuple[Predictions, list[str], Tensor]:
    """The answers, the fingerprints and their block, for all of which each image is decoded once."""
    parts, blocks, predictor = [], [], Predictor(model, cache, fingerprints=True)
    with progress("Predicting", len(figures)) as advance:
        for chunk, extracted in predictor.engine.stream(figures, advance):
            blocks.append(_fingerprints(extracted))
            parts.append(predictor.answer(chunk, extracted))
            if len(figures) <= MOST_EMBEDDED and None in extracted.errors:
                parts[-1].embedding = model.embed(extracted.blocks)
    block = torch.cat(blocks)
    return Predictions.join(parts), fingerprint.fingerprints(figures, block), block


def _fingerprints(extracted: Extracted) -> Tensor:
    blank = torch.zeros(len(extracted.errors), fingerprint.WIDTH, dtype=torch.uint8)
    return extracted.blocks.pop(fingerprint.NAME, blank)


def _group(
    findings: Findings,
    folder: Path,
    figures: list[Figure],
    scored: list[int],
    prints: list[str],
    block: Tensor,
    cache: Cache,
) -> None:
    """Group the figures as training would, and score those apart that are related to none that the model trained on."""
    trained, setting = training_figures(folder)
    if not trained:
        log.warning(
            "Could not check whether the model was trained on these figures or their groups, which would make the "
            "scores too high. That needs the predictions.csv and config.yaml of its run, beside model/."
        )
    with progress("Comparing with the training figures", len(trained)) as advance:
        theirs = _fingerprints(Engine(FeatureSet(fingerprint.BLOCK), cache).extract(trained, advance))
    # A picture that has since been moved is still known by its fingerprint, but its resized copies are not.
    known = [figure.columns.get("fingerprint", figure.id) for figure in trained]
    copies = fingerprint.shared_by_copies(known + prints, torch.cat([theirs, block]))
    of_trained, copies = copies[: len(trained)], copies[len(trained) :]

    labelled = [row for row, figure in enumerate(figures) if figure.label]
    own_setting = setting if find_column(figures[0].columns, setting) else "auto"
    grouping = find_groups([figures[row] for row in labelled], [copies[row] for row in labelled], own_setting)
    grouping.ignored.clear()  # nothing is split here
    grouping.assign()
    findings.grouping = grouping.describe()
    test = [figures[row] for row in scored], [copies[row] for row in scored]
    findings.score_apart(related(find_groups(trained, of_trained, setting), *test))
