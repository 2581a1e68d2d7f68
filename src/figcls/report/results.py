"""From a run's findings to the files of its folder."""

import json
import os
from datetime import datetime
from pathlib import Path
from typing import Any

from figcls.data.sources.manifest import manifest_columns, manifest_row
from figcls.data.sources.moved import LOCATION
from figcls.data.tables import write_table
from figcls.engine.cache import Cache
from figcls.evaluation.findings import Findings
from figcls.evaluation.metrics import measure
from figcls.evaluation.trust import Suspect, suspects, thresholds
from figcls.report.events import move_events, write_events
from figcls.report.exhibits import make_exhibits
from figcls.report.highlights import highlights
from figcls.report.pages import render
from figcls.report.parts import Exhibit, Missing
from figcls.report.wording import SPLITS


def write_results(findings: Findings, folder: Path, out: Path, cache: Cache | None = None) -> dict[str, Any]:
    """Write metrics.json, suspects.csv, report.html and the TensorBoard events into `folder`, and give the metrics.

    They will be moved to `out`, from which paths therefore start.
    """
    metrics, now, replacing = _metrics(findings), datetime.now().astimezone(), (out / "metrics.json").exists()
    (folder / LOCATION).write_bytes(os.fsencode(out.resolve()) + b"\n")
    _write_text(folder / "metrics.json", json.dumps(metrics, indent=2, ensure_ascii=False) + "\n")
    ranked = suspects(findings.splits["out_of_fold"]) if "out_of_fold" in findings.splits else []
    if ranked:
        _write_suspects(ranked, folder, out)
    parts = make_exhibits(findings, metrics, ranked)
    exhibits = {name: part for name, part in parts.items() if isinstance(part, Exhibit)}
    missing = [part for part in parts.values() if isinstance(part, Missing)]
    page = render(
        "report.html",
        name=_run_name(out),
        date=f"{now:%Y-%m-%d %H:%M}",
        metrics=metrics,
        highlights=highlights(findings, metrics),
        exhibits=exhibits,
        missing=missing,
    )
    _write_text(folder / "report.html", page)
    events = move_events(folder, f"{now:%Y%m%d-%H%M%S}") if replacing else folder
    write_events(findings, metrics, exhibits, missing, events, cache or Cache())
    return metrics


def _run_name(out: Path) -> str:
    """The folder's name. The runs of a sweep are only numbered, so they get the sweep's name too."""
    out = out.resolve()
    return f"{out.parent.name}/{out.name}" if out.name.isdigit() else out.name


def _metrics(findings: Findings) -> dict[str, Any]:
    splits = {name: findings.splits[name] for name in SPLITS if name in findings.splits}
    metrics = {
        "experiment": findings.experiment,
        "synthetic": findings.synthetic,
        "label_column": findings.label_column,
        **{name: measure(predictions) for name, predictions in splits.items()},
        "grouping": findings.grouping,
        "thresholds": thresholds(splits),
        "notes": findings.notes,
        "unreadable": [
            {"id": figure.id, "split": name, "error": error}
            for name, predictions in splits.items()
            if name != "test_unrelated"
            for figure, error in zip(predictions.figures, predictions.errors, strict=True)
            if error
        ],
        "left_out": [{"id": figure.id, "error": cause} for figure, cause in findings.left_out],
        "analyses": {
            name: {"title": table.title, "method": table.method, "rows": table.rows}
            for name, table in findings.analyses.items()
        },
        "settings": findings.settings,
    }
    # JSON has no NaN. The round trip makes it null, and makes what is returned equal to what is written.
    return json.loads(json.dumps(metrics, default=str), parse_constant=lambda _: None)


def _write_suspects(ranked: list[Suspect], folder: Path, out: Path) -> None:
    """A manifest, so that `figcls review` can show it."""
    scores = ["confidence", "label_probability", "suspicion"]
    columns = [*manifest_columns((suspect.figure for suspect in ranked), for_answers=True), "predicted", *scores]
    rows = (
        manifest_row(suspect.figure, out, for_answers=True)
        | {"predicted": suspect.predicted}
        | {score: f"{getattr(suspect, score):.4f}" for score in scores}
        for suspect in ranked
    )
    write_table(folder / "suspects.csv", rows, columns)


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="replace")
