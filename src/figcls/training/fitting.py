"""Fit a model's classifier and calibration on extracted features, and find out how good it is."""

import torch
from torch import Tensor

from figcls.data.figure import Figure
from figcls.data.sources.runs import training_figures
from figcls.engine.cache import Cache
from figcls.engine.gathering import Extracted
from figcls.engine.predictor import Predictor
from figcls.errors import FigclsError
from figcls.evaluation import analysis, selection
from figcls.evaluation.cross_validation import CrossValidation, accuracy
from figcls.evaluation.findings import Findings, Table
from figcls.features.feature_set import take
from figcls.learners.calibration import has_peers
from figcls.models.classifiers.base import UNLABELLED
from figcls.models.classifiers.committee import Committee
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.runtime.console import log
from figcls.runtime.runs import model_folder
from figcls.training.corpus import Corpus
from figcls.training.settings import Settings

ANALYSES = {
    "selection": "analysis.selection=true",
    "k_fold": "analysis.k_fold=true",
    "ablation": "analysis.ablation=true",
    "leave_one_out": "analysis.leave_one_out=group",
}
"""Those that a user has to ask for, and how."""


def fit_model(model: Model, corpus: Corpus, extracted: Extracted, settings: Settings) -> tuple[Findings, Predictions]:
    """Fit `model` in place. Gives what was found, and the model's answers for all figures of the corpus."""
    train, auxiliary = corpus.rows("train"), corpus.rows("train", auxiliary=True)
    validation = _validation(model, corpus, extracted, settings, train + auxiliary)
    log.info("Fitting.")
    model.classifier.fit(validation.blocks, validation.y, validation.groups)
    good = (validation.y != UNLABELLED) & (validation.y < len(model.classes))
    if model.novelty:
        model.novelty.fit(validation.blocks[model.novelty.block][good], validation.groups[good])
    elif inherited := model.root.novelty:
        inherited.include(validation.blocks[inherited.block])

    findings = Findings(settings.name, {}, {}, settings.data.label, model.about["synthetic"])
    held_out = None if settings.fit or model.base else _held_out(model, validation, settings)[: len(train)]
    if model.base:  # its labels are no fair sample, so the base's calibration stands
        model.calibration.fit(torch.empty(0, device=validation.y.device), validation.y[:0])
    elif held_out is None:
        _calibrate_on_validation(model, corpus, extracted)
    else:
        if model.bad_cuts:
            model.bad_cuts.fit(held_out)
        y, groups, held_out = (
            validation.y[: len(train)],
            validation.groups[: len(train)],
            held_out[:, : len(model.classes)],
        )
        model.calibration.fit(held_out, y, groups)
        if alone := [
            model.classes[label] for label in y[~has_peers(validation.y, validation.groups)[: len(y)]].unique().tolist()
        ]:
            log.warning(
                f"{', '.join(alone)}: all training figures of the class are one group (or one figure), so out of "
                "fold they count as wrong. The model does learn them. Label more, from other groups."
            )
        probabilities = model.calibration(held_out).cpu()
        findings.splits["out_of_fold"] = Predictions(
            corpus.of("train"), model.classes, probabilities, [None] * len(train)
        )

    answers = Predictor(model, Cache(settings.cache)).answer(corpus.figures, Extracted(extracted.blocks, corpus.errors))
    scored = {name: rows for name in ("test", "val") if (rows := corpus.rows(name, readable=False))}
    findings.splits = {name: answers.select(rows) for name, rows in scored.items()} | findings.splits
    findings.left_out = [
        (corpus.figures[row], error) for row in corpus.rows("train", readable=False) if (error := corpus.errors[row])
    ]
    findings.grouping = corpus.grouping
    findings.score_apart(corpus.related_to_training(scored.get("test", []), _seen_by(settings.base)))
    for shown in list(findings.splits)[:1]:
        findings.splits[shown].embedding = model.embed(take(extracted.blocks, torch.tensor(scored.get(shown, train))))
    findings.correlation = analysis.correlation(model, validation.blocks)
    if held_out is not None:
        findings.analyses = _analyses(model, corpus, extracted, settings, validation, held_out)
    if model.bad_cuts and corpus.rows("test", auxiliary=True) and corpus.rows("test"):
        findings.analyses["doubtful_cut"] = analysis.bad_cuts(
            answers.select(corpus.rows("test", auxiliary=True)), findings.splits["test"]
        )
    _explain_absences(findings, model, settings)
    return findings, answers


def _seen_by(base: str | None) -> list[Figure]:
    return training_figures(model_folder(base))[0] if base else []


def _validation(
    model: Model, corpus: Corpus, extracted: Extracted, settings: Settings, rows: list[int]
) -> CrossValidation:
    """The figures `rows`, followed in a transductive run by the test figures without their labels."""
    extra = corpus.rows("test") if settings.transductive else []
    y = torch.cat([corpus.labels(rows), torch.full((len(extra),), UNLABELLED)]).to(model.features.device)
    blocks = model.inputs(take(extracted.blocks, torch.tensor(rows + extra)))
    groups = corpus.groups(rows + extra).to(y.device)
    return CrossValidation(model.specs["classifier"] or {}, model.classifier.classes, blocks, y, groups, settings.seed)


def _held_out(model: Model, validation: CrossValidation, settings: Settings) -> Tensor:
    if len(validation.groups[validation.labelled].unique()) < 2:
        raise FigclsError(
            "All training figures are in one group, so none can be held out to tell how far to trust the model. "
            "Label figures of a second group (article, patient or compound figure)."
        )
    held_out = model.classifier.held_out
    return validation.cross_validate(settings.folds) if held_out is None else held_out


def _calibrate_on_validation(model: Model, corpus: Corpus, extracted: Extracted) -> None:
    rows = torch.tensor(corpus.rows("val")).long()
    if not len(rows):
        log.warning("There are no validation figures, so the confidence is the network's own, and is not calibrated.")
    y = corpus.labels(rows.tolist())
    known = y < len(model.classes)
    scores = model.classifier(model.inputs(take(extracted.blocks, rows[known])))
    model.calibration.fit(scores, y[known].to(scores.device))


def _analyses(
    model: Model,
    corpus: Corpus,
    extracted: Extracted,
    settings: Settings,
    validation: CrossValidation,
    held_out: Tensor,
) -> dict[str, Table]:
    wanted, test = settings.analysis, corpus.rows("test")
    blocks = model.inputs(take(extracted.blocks, torch.tensor(test).long()))
    tables = {
        "members": analysis.member_accuracies(model, blocks, corpus.labels(test).to(validation.y.device)),
        "top_terms": analysis.top_terms(model),
    }
    if wanted.selection:
        train, val = corpus.rows("train"), corpus.rows("val")
        both = _validation(model, corpus, extracted, settings, train + val)
        position = torch.arange(len(both.y), device=both.y.device)
        tables["selection"] = selection.selection_error(both, position >= len(train) if val else position < 0)
    if wanted.k_fold or wanted.ablation:
        scores = held_out if model.classifier.held_out is None else validation.cross_validate(settings.folds)
        full = accuracy(scores[: len(held_out), : len(model.classes)], validation.y[: len(held_out)])
        method = "The whole model is fitted again without each fold of the training figures. No group is parted."
        tables["k_fold"] = Table("Grouped k-fold", method, [{"folds": settings.folds, "accuracy": full}])
        tables["ablation"] = analysis.ablation(validation, settings.folds, full) if wanted.ablation else None
    if wanted.leave_one_out:
        tables["leave_one_out"] = selection.leave_one_out(validation, wanted.leave_one_out)
    return {name: table for name, table in tables.items() if table}


def _explain_absences(findings: Findings, model: Model, settings: Settings) -> None:
    """Say why the run lacks what other runs have."""
    missing = findings.missing
    if "out_of_fold" not in findings.splits:
        findings.why_no_out_of_fold = missing["Further analyses"] = (
            "A correction is not cross-validated, because corrected labels are no fair sample."
            if model.base
            else "A network is trained only once, so it is not cross-validated."
        )
        return
    if isinstance(model.classifier, Committee) and "members" not in findings.analyses:
        missing["Members"] = "The model's members are scored on test figures, and the run has none."
    if findings.correlation is None:
        most = analysis.MOST_COLUMNS
        missing["Correlation of features"] = f"It needs two or more dense blocks, with at most {most:,} columns in all."
    if unasked := [setting for name, setting in ANALYSES.items() if name not in findings.analyses]:
        missing["Further analyses"] = f"They take time, so you have to ask for each: {', '.join(unasked)}."
