"""The files of a training run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from figcls.data.figure import Figure
from figcls.data.sources.manifest import manifest_row
from figcls.data.tables import write_table
from figcls.engine.cache import Cache
from figcls.engine.predictor import Predictor
from figcls.evaluation.findings import Findings
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.models.storage import save
from figcls.report.results import write_results
from figcls.runtime.console import log, progress
from figcls.runtime.runs import Run
from figcls.training.corpus import Corpus
from figcls.training.settings import Settings


def write_run(
    run: Run,
    model: Model,
    figures: list[Figure],
    corpus: Corpus,
    answers: Predictions,
    findings: Findings,
    settings: Settings,
) -> dict[str, Any]:
    """Write the files of the run. `figures` are all of the input, the unlabelled ones too."""
    work, out = run.files, run.out
    save(model, work / "model")
    (work / "config.yaml").write_text(
        yaml.safe_dump(settings.model_dump(), sort_keys=False, allow_unicode=True), encoding="utf-8"
    )
    labelled = _labelled_rows(corpus, answers, findings, out)
    unlabelled = _unlabelled_rows(model, [figure for figure in figures if figure.label is None], settings, out)
    rows = (next(unlabelled if figure.label is None else labelled) for figure in figures)
    extra = ["split", "fingerprint", "split_group", *(["out_of_fold"] if "out_of_fold" in findings.splits else [])]
    write_table(
        work / "predictions.csv",
        rows,
        list(dict.fromkeys(Predictions.columns(figures, model.flags) + extra)),
    )
    return write_results(findings, work, out, Cache(settings.cache))


def _labelled_rows(corpus: Corpus, answers: Predictions, findings: Findings, out: Path) -> Iterator[dict[str, Any]]:
    held_out = findings.splits.get("out_of_fold")
    out_of_fold = dict(zip(corpus.rows("train"), held_out.predicted, strict=True)) if held_out else {}
    for index, row in enumerate(answers.rows(out)):
        yield row | {
            "split": corpus.figures[index].split,
            "fingerprint": corpus.fingerprints[index],
            "split_group": corpus.keys[index],
            "out_of_fold": out_of_fold.get(index),
        }


def _unlabelled_rows(model: Model, figures: list[Figure], settings: Settings, out: Path) -> Iterator[dict[str, Any]]:
    if len(figures) > settings.predict_unlabelled:
        log.warning(f"The {len(figures):,} unlabelled figures are not predicted here. `figcls predict` does that.")
        return (manifest_row(figure, out, for_answers=True) for figure in figures)
    if not figures:
        return iter([])
    predictor = Predictor(model, Cache(settings.cache))
    with progress("Predicting the unlabelled", len(figures)) as advance:
        return iter([row for part in predictor.stream(figures, advance) for row in part.rows(out)])
