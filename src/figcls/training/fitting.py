"""Fit a model's classifier and calibration on extracted features, and find out how good it is."""

from typing import Any

import torch
from torch import Tensor

from figcls.console import log
from figcls.errors import FigclsError
from figcls.evaluation import analysis, selection
from figcls.evaluation.findings import Findings, Table
from figcls.evaluation.study import Study, accuracy
from figcls.features.extraction import Extracted, take
from figcls.learners.calibration import has_peers
from figcls.models.classifier import UNLABELLED
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.training.corpus import Corpus


def fit(model: Model, corpus: Corpus, extracted: Extracted, config: dict[str, Any]) -> tuple[Findings, Predictions]:
    """Fit `model` in place. Gives what was found, and the model's answers for all figures of the corpus."""
    train = corpus.rows("train")
    study = _study(model, corpus, extracted, config, train)
    log.info("Fitting.")
    model.classifier.fit(study.blocks, study.y, study.groups)
    if model.novelty:
        model.novelty.fit(study.blocks[model.novelty.block][: len(train)], study.groups[: len(train)])

    findings = Findings(config["name"], _hyperparameters(config), {}, config["data"]["label"], model.about["synthetic"])
    held_out = None if config["fit"] else _held_out(model, study, config)[: len(train)]
    if held_out is None:
        _calibrate_on_validation(model, corpus, extracted)
    else:
        y, groups = study.y[: len(train)], study.groups[: len(train)]
        model.calibration.fit(held_out, y, groups)
        if alone := [model.classes[label] for label in y[~has_peers(y, groups)].unique().tolist()]:
            log.warning(
                f"{', '.join(alone)}: all training figures of the class are one group (or one figure), so out of "
                "fold they count as wrong. The model does learn them. Label more, from other groups."
            )
        probabilities = model.calibration(held_out).cpu()
        findings.splits["out_of_fold"] = Predictions(
            corpus.of("train"), model.classes, probabilities, [None] * len(train)
        )

    answers = model.answer(corpus.figures, extracted)
    scored = {name: rows for name in ("test", "val") if (rows := corpus.rows(name, readable=False))}
    findings.splits = {name: answers.select(rows) for name, rows in scored.items()} | findings.splits
    findings.left_out = [
        (corpus.figures[row], error) for row in corpus.rows("train", readable=False) if (error := corpus.errors[row])
    ]
    findings.grouping = corpus.grouping
    findings.score_apart(corpus.related_to_training(scored.get("test", [])))
    shown = next(iter(findings.splits))
    rows = scored.get(shown, train)
    findings.splits[shown].embedding = analysis.embedding(model, take(extracted.blocks, torch.tensor(rows)))
    findings.correlation = analysis.correlation(model, study.blocks)
    if held_out is not None:
        findings.analyses = _analyses(model, corpus, extracted, config, study, held_out)
    return findings, answers


def _study(model: Model, corpus: Corpus, extracted: Extracted, config: dict[str, Any], rows: list[int]) -> Study:
    """The figures `rows`, followed in a transductive run by the test figures without their labels."""
    extra = corpus.rows("test") if config["transductive"] else []
    y = torch.cat([corpus.labels(rows), torch.full((len(extra),), UNLABELLED)]).to(model.features.device)
    blocks = model.on_device(take(extracted.blocks, torch.tensor(rows + extra)))
    groups = corpus.groups(rows + extra).to(y.device)
    return Study(model.specs["classifier"] or {}, model.classes, blocks, y, groups, config["seed"])


def _held_out(model: Model, study: Study, config: dict[str, Any]) -> Tensor:
    if len(study.groups[study.labelled].unique()) < 2:
        raise FigclsError(
            "All training figures are in one group, so none can be held out to tell how far to trust the model. "
            "Label figures of a second group (article, patient or compound figure)."
        )
    held_out = model.classifier.held_out
    return study.cross_validate(config["folds"]) if held_out is None else held_out


def _calibrate_on_validation(model: Model, corpus: Corpus, extracted: Extracted) -> None:
    rows = torch.tensor(corpus.rows("val")).long()
    y = corpus.labels(rows.tolist())
    known = y < len(model.classes)
    scores = model.classifier(model.on_device(take(extracted.blocks, rows[known])))
    model.calibration.fit(scores, y[known].to(scores.device))


def _analyses(
    model: Model, corpus: Corpus, extracted: Extracted, config: dict[str, Any], study: Study, held_out: Tensor
) -> dict[str, Table]:
    wanted, test = config["analysis"], corpus.rows("test")
    blocks = model.on_device(take(extracted.blocks, torch.tensor(test).long()))
    tables = {
        "members": analysis.member_accuracies(model, blocks, corpus.labels(test).to(study.y.device)),
        "top_terms": analysis.top_terms(model),
    }
    if wanted["selection"]:
        train, val = corpus.rows("train"), corpus.rows("val")
        both = _study(model, corpus, extracted, config, train + val)
        position = torch.arange(len(both.y), device=both.y.device)
        tables["selection"] = selection.selection_error(both, position >= len(train) if val else position < 0)
    if wanted["k_fold"] or wanted["ablation"]:
        scores = held_out if model.classifier.held_out is None else study.cross_validate(config["folds"])
        full = accuracy(scores, study.y[: len(scores)])
        method = "The whole model is fitted again without each fold of the training figures. No group is parted."
        tables["k_fold"] = Table("Grouped k-fold", method, [{"folds": config["folds"], "accuracy": full}])
        tables["ablation"] = analysis.ablation(study, config["folds"], full) if wanted["ablation"] else None
    if wanted["leave_one_out"]:
        tables["leave_one_out"] = selection.leave_one_out(study, wanted["leave_one_out"])
    return {name: table for name, table in tables.items() if table}


def _hyperparameters(config: dict[str, Any]) -> dict[str, Any]:
    overrides = dict(override.lstrip("+~").replace("'", "").partition("=")[::2] for override in config["overrides"])
    main = {
        key: config[key]
        for key in ("backbone", "ridge", "working_size", "folds", "seed")
        if config.get(key) is not None
    }
    recipe = {f"fit.{key}": value for key, value in (config["fit"] or {}).items()}
    return overrides | main | recipe | {"experiment": config["name"], "protocol": config["protocol"]["name"]}
