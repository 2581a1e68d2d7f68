"""`figcls evaluate`: a run folder, less the model, for a trained model on other labelled figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from figcls.console import collect_notes, log, progress
from figcls.data.demo import is_synthetic
from figcls.data.figure import Figure
from figcls.data.tables import read_table, write_table
from figcls.errors import FigclsError
from figcls.evaluation import analysis
from figcls.evaluation.findings import Findings
from figcls.features import fingerprint
from figcls.features.extraction import FeatureSet
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.report.results import write_results
from figcls.runs import resume_or_clear, run_folder

MOST_EMBEDDED = 8192
"""The projector's features are read for all scored figures at once, so more go without it."""


def evaluate_model(
    model: Model, folder: Path, figures: list[Figure], label: str, sources: Sequence[Path], out: Path, overwrite: bool
) -> dict[str, Any]:
    """Score the model from `folder` on the figures' test split or, if they have none, on all that are labelled."""
    with collect_notes() as notes, run_folder(out, overwrite, "--overwrite") as work:
        resume_or_clear(work, signature="")
        scored = _choose(figures, model, label)
        answers, prints = _predict(model, figures)
        _note_overlap(folder.parent / "predictions.csv", [prints[row] for row in scored])
        test = answers.select(scored)
        if len(scored) <= MOST_EMBEDDED and None in test.errors:
            test.embedding = analysis.embedding(model, model.features.extract(test.figures).blocks)
        settings = {"model": str(folder), "data": ", ".join(map(str, sources)), "label": label}
        synthetic = is_synthetic(test.figures)
        findings = Findings(model.about["experiment"], settings, {"test": test}, label, synthetic, notes)
        rows = (row | {"fingerprint": print_} for row, print_ in zip(answers.rows(out), prints, strict=True))
        write_table(work / "predictions.csv", rows, list(dict.fromkeys([*model.columns(figures), "fingerprint"])))
        (work / "config.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")
        return write_results(findings, work)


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


def _predict(model: Model, figures: list[Figure]) -> tuple[Predictions, list[str]]:
    """The answers and the fingerprints, for which each image is decoded once."""
    # Apart for a model that reads only text, to which an unreadable image is no error.
    printer = model.features if model.features.reads_images else FeatureSet({})
    printer.add(fingerprint.BLOCK)
    parts, prints = [], []
    with progress("Predicting", len(figures)) as advance:
        for chunk, extracted in model.features.stream(figures, advance):
            blocks = (extracted if printer is model.features else printer.extract(chunk)).blocks
            prints += fingerprint.fingerprints(chunk, blocks.pop("fingerprint", None))
            parts.append(model.answer(chunk, extracted))
    printer.remove("fingerprint")
    return Predictions.join(parts), prints


def _note_overlap(training_run: Path, prints: list[str]) -> None:
    if training_run.is_file():
        seen = {row.get("fingerprint") for row in read_table(training_run) if row.get("split") == "train"} - {""}
        if count := sum(print_ in seen for print_ in prints):
            log.warning(
                f"The model was trained on {count:,} of the {len(prints):,} scored figures. Scores are too high."
            )
