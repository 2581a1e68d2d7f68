"""One training run, from labelled figures to the run folder."""

from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import torch

from figcls.data.figure import Figure
from figcls.engine.cache import Cache
from figcls.engine.engine import Engine
from figcls.errors import FigclsError
from figcls.evaluation.findings import Findings
from figcls.features import fingerprint
from figcls.features.feature_set import FeatureSet
from figcls.features.networks.base import Network
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.registry import Spec
from figcls.runtime.console import progress
from figcls.runtime.hashing import hash_json
from figcls.runtime.runs import Run, numbered_run_folder, run_folder
from figcls.training import plan
from figcls.training.base import load_base
from figcls.training.closed_form import ClosedForm, FigureData, Survey
from figcls.training.corpus import Corpus
from figcls.training.effects import refuse_idle_settings, used_settings
from figcls.training.fitting import fit_model
from figcls.training.outputs import write_run
from figcls.training.settings import Settings
from figcls.training.trainer import devices_of, is_rank_zero, make_gathering_trainer

Trained = tuple[Model, Corpus, Findings, Predictions]


def train_closed_form(
    settings: Settings, classifier: Spec | Model, figures: list[Figure], folder: Run | None
) -> Trained | None:
    """Every rank calls this, and rank 0, which has the `folder`, gets the result. A whole model is corrected."""
    data = FigureData(figures)
    if isinstance(classifier, Model):
        model = classifier.corrected(plan.describe(settings, data.figures) | {"base": settings.base})
    else:
        model = plan.make_model(settings, classifier, data.figures, sorted({str(f.label) for f in data.figures}))
    module = ClosedForm(model, data.figures, settings)
    trainer = make_gathering_trainer(settings.trainer, module.epochs)
    with closing(module.bars):
        trainer.fit(module, datamodule=data)
    if not folder:
        return None
    folder.resume_or_clear("")
    return module.model.to(trainer.strategy.root_device), module.corpus, module.findings, module.answers


def train_by_gradient(
    settings: Settings, classifier: Spec, figures: list[Figure], folder: Run | None
) -> Trained | None:
    """Likewise. The figures are split first, and the network's outputs are calibrated last."""
    from figcls.training.gradient.fit import fit_network

    data = FigureData(figures)
    survey = Survey(FeatureSet(fingerprint.BLOCK), data.figures, settings)
    trainer = make_gathering_trainer(
        devices_of(settings.trainer), survey.epochs
    )  # the user's callbacks are not for this
    with closing(survey.bars):
        trainer.fit(survey, datamodule=data)
    corpus, train = survey.corpus, survey.corpus.of("train")
    if folder:
        seen = [(print_, f.label, f.split) for print_, f in zip(corpus.fingerprints, corpus.figures, strict=True)]
        folder.resume_or_clear(hash_json([settings.model_dump(include={"features", "fit", "seed"}), seen]))
    shared: Any = trainer.strategy.broadcast(folder)

    model = plan.make_model(settings, classifier, data.figures, corpus.classes)
    network, val = (
        next(iter(model.features.extractors.values())),
        [f for f in corpus.of("val") if f.label in model.classes],
    )
    if not isinstance(network, Network) or not settings.fit:
        raise FigclsError("A `fit` recipe trains one network, so `features` must hold that network alone.")
    if not val and settings.data.val_share:
        raise FigclsError("There are too few figures to validate the network on. Label more of each class.")
    fit_network(
        network,
        train,
        val,
        model.classes,
        settings.fit,
        settings.trainer,
        shared.files,
        shared.checkpoint,
        settings.seed,
    )
    if not folder:
        return None
    engine = Engine(model.to(trainer.strategy.root_device).features, Cache(settings.cache))
    with progress("Scoring", len(corpus.figures)) as advance, torch.no_grad():
        return model, corpus, *fit_model(model, corpus, engine.extract(corpus.figures, advance), settings)


def run(
    settings: Settings,
    templates: dict[str, Any],
    swept: bool,
    figures: list[Figure],
    out: Path | None,
    notes: list[str],
) -> tuple[Path, dict[str, Any]] | None:
    """Train as `settings` say and write the run folder. Gives that and the metrics; under DDP, only on rank 0."""
    classifier = plan.plan_classifier(settings)
    refuse_idle_settings(settings, classifier, templates, swept)
    if not (base := load_base(settings, figures)):
        classifier = plan.fit_to_data(settings, classifier, [figure for figure in figures if figure.label is not None])
        plan.resolve_precision(settings, classifier)
    torch.manual_seed(settings.seed)
    command = " ".join(settings.overrides)
    claim: Any = nullcontext()
    if is_rank_zero(settings.trainer):
        numbered = numbered_run_folder(Path("runs", settings.name), command)
        claim = run_folder(out, settings.overwrite, "overwrite=true", command) if out else numbered
    with claim as folder:
        if settings.fit and not base:
            trained = train_by_gradient(settings, classifier, figures, folder)
        else:
            trained = train_closed_form(settings, base or classifier, figures, folder)
        if trained:
            model, corpus, findings, answers = trained
            findings.notes, findings.settings = notes, used_settings(settings, classifier, templates)
            metrics = write_run(folder, model, figures, corpus, answers, findings, settings)
    if torch.distributed.is_initialized():  # Lightning would kill rank 0 if another rank stumbled on its way out
        torch.distributed.barrier()
    return (folder.out, metrics) if folder else None
