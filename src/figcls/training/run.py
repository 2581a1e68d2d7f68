"""One training run, from labelled figures to the run folder."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Trainer

from figcls.console import log
from figcls.data.demo import is_synthetic
from figcls.data.figure import Figure
from figcls.errors import FigclsError
from figcls.features import fingerprint
from figcls.features.digests import digest_of
from figcls.features.extraction import Extracted, FeatureSet, needs_preparing
from figcls.features.network import Network
from figcls.features.preparation import prepare, reuse
from figcls.models.model import Model
from figcls.runs import Run, model_folder, numbered_run_folder, run_folder
from figcls.state import load_fitted
from figcls.training.corpus import Corpus, first_pass
from figcls.training.extraction import extract
from figcls.training.fitting import fit
from figcls.training.outputs import write_run
from figcls.training.plan import Plan, make_plan
from figcls.training.trainer import make_trainer


def run(
    config: dict[str, Any], figures: list[Figure], out: Path | None, notes: list[str]
) -> tuple[Path, dict[str, Any]] | None:
    """Train as `config` says and write the run folder. Gives that and the metrics; under DDP, only on rank 0."""
    trainer = make_trainer(config["trainer"], inference_mode=False, use_distributed_sampler=False)
    torch.manual_seed(config["seed"])
    labelled = [replace(figure) for figure in figures if figure.label is not None]
    plan = make_plan(config, labelled)
    if not trainer.is_global_zero:
        log.setLevel(logging.ERROR)
        _extract(trainer, plan, labelled, config, None)
        return None
    command = " ".join(config["overrides"])
    with (
        run_folder(out, config["overwrite"], "overwrite=true", command)
        if out
        else numbered_run_folder(Path("runs", config["name"]), command)
    ) as folder:
        corpus, features, extracted = _extract(trainer, plan, labelled, config, folder)
        about = {
            "experiment": config["name"],
            "label": config["data"]["label"],
            "synthetic": is_synthetic(labelled),
        }
        model = Model(corpus.classes, features, plan.classifier, plan.novelty, about).to(features.device).eval()
        with torch.no_grad():
            findings, answers = fit(model, corpus, extracted, config)
        findings.notes = notes
        return folder.out, write_run(folder, model, figures, corpus, answers, findings, config)


def _extract(
    trainer: Trainer, plan: Plan, figures: list[Figure], config: dict[str, Any], folder: Run | None
) -> tuple[Corpus, FeatureSet, Extracted]:
    """First what needs no training figures, then the split, then whatever learns from the training side of it."""
    trained = dict(plan.blocks) if config["fit"] else {}
    fixed = {} if trained else dict(plan.blocks)
    has_images = any(figure.image for figure in figures)
    features = FeatureSet(fixed | (fingerprint.BLOCK if has_images else {}), config["view"])
    later = [name for name, extractor in features.extractors.items() if needs_preparing(extractor)]
    now = [name for name in features.extractors if name not in later]
    corpus, extracted = first_pass(trainer, features, figures, now, config)
    features.remove("fingerprint")
    if folder:
        folder.resume_or_clear(_signature(config, corpus))
    if trained:
        features = _train_network(trainer, trained, corpus, config, trainer.strategy.broadcast(folder))
        later = list(features.extractors)
    else:
        _prepare(trainer, features, later, corpus, config)
    second = extract(trainer, features, corpus.figures, later)
    return corpus, features, Extracted(extracted.blocks | second.blocks, corpus.errors)


def _prepare(trainer: Trainer, features: FeatureSet, names: list[str], corpus: Corpus, config: dict[str, Any]) -> None:
    for name in names:
        extractor = features.extractors[name]
        if trainer.is_global_zero and config["codebook"] and extractor.reads == "image":
            reuse(features, name, model_folder(Path(config["codebook"])))
        elif trainer.is_global_zero:
            prepare(features, name, corpus.of("train"), [corpus.fingerprints[row] for row in corpus.rows("train")])
        if trainer.world_size > 1:
            state = {key: tensor.cpu() for key, tensor in extractor.state_dict().items()}
            load_fitted(extractor, trainer.strategy.broadcast(state))


def _train_network(
    trainer: Trainer, blocks: dict[str, Any], corpus: Corpus, config: dict[str, Any], folder: Any
) -> FeatureSet:
    from figcls.training.gradient import fit_network

    outputs = {"outputs": len(corpus.classes)}
    sized = {name: {**block, "extractor": block["extractor"] | outputs} for name, block in blocks.items()}
    features = FeatureSet(sized, config["view"])
    network, *others = features.extractors.values()
    if others or not isinstance(network, Network):
        raise FigclsError("A `fit` recipe trains one network, so `features` must hold that network alone.")
    val = [figure for figure in corpus.of("val") if figure.label in set(corpus.classes)]
    if not val:
        raise FigclsError(
            "A network needs validation figures, to tell how far to trust it, and there are none. "
            "Label more figures of each class, or set data.val_share above 0."
        )
    recipe, settings = config["fit"], config["trainer"]
    train = corpus.of("train")
    fit_network(network, train, val, corpus.classes, recipe, settings, folder.files, folder.checkpoint, config["seed"])
    return features


def _signature(config: dict[str, Any], corpus: Corpus) -> str:
    """Equal for two runs just when one may carry on from the other's checkpoint."""
    settings = {key: config[key] for key in ("features", "fit", "seed")}
    data = [
        (print_, figure.label, figure.split) for print_, figure in zip(corpus.fingerprints, corpus.figures, strict=True)
    ]
    return digest_of(json.dumps([settings, data], sort_keys=True).encode())
