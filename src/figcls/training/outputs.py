"""The files of a training run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from figcls.console import log, progress
from figcls.data.figure import Figure
from figcls.data.manifest import manifest_row
from figcls.data.tables import write_table
from figcls.evaluation.findings import Findings
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.models.storage import save
from figcls.report.results import write_results
from figcls.runs import Run
from figcls.training.corpus import Corpus


def write_run(
    run: Run,
    model: Model,
    figures: list[Figure],
    corpus: Corpus,
    answers: Predictions,
    findings: Findings,
    config: dict[str, Any],
) -> dict[str, Any]:
    """Write the files of the run. `figures` are all of the input, the unlabelled ones too."""
    work, out = run.files, run.out
    save(model, work / "model")
    (work / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), encoding="utf-8")
    labelled = _labelled_rows(corpus, answers, findings, out)
    unlabelled = _unlabelled_rows(model, [figure for figure in figures if figure.label is None], config, out)
    rows = (next(unlabelled if figure.label is None else labelled) for figure in figures)
    extra = ["split", "fingerprint", "split_group", *(["out_of_fold"] if "out_of_fold" in findings.splits else [])]
    write_table(work / "predictions.csv", rows, list(dict.fromkeys(model.columns(figures) + extra)))
    return write_results(findings, work, out)


def _labelled_rows(corpus: Corpus, answers: Predictions, findings: Findings, out: Path) -> Iterator[dict[str, Any]]:
    held_out = findings.splits.get("out_of_fold")
    unseen = dict(zip(corpus.rows("train"), held_out.predicted, strict=True)) if held_out else {}
    for index, row in enumerate(answers.rows(out)):
        yield row | {
            "split": corpus.figures[index].split,
            "fingerprint": corpus.fingerprints[index],
            "split_group": corpus.keys[index],
            "out_of_fold": unseen.get(index),
        }


def _unlabelled_rows(
    model: Model, figures: list[Figure], config: dict[str, Any], out: Path
) -> Iterator[dict[str, Any]]:
    if len(figures) > config["predict_unlabelled"]:
        log.warning(f"The {len(figures):,} unlabelled figures are not predicted here. `figcls predict` does that.")
        return (manifest_row(figure, out, for_answers=True) for figure in figures)
    with progress("Predicting the unlabelled", len(figures)) as advance:
        return iter([row for part in model.stream(figures, advance) for row in part.rows(out)])
