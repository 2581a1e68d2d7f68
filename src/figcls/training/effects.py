"""Which settings have an effect on the chosen experiment. One that is given and has none is refused, with the cause."""

import json
from collections.abc import Iterator
from typing import Any

from figcls.errors import FigclsError
from figcls.features.networks.base import Network
from figcls.models import recipe
from figcls.registry import Spec, extractors, learners
from figcls.runtime.console import log
from figcls.training.settings import Settings

GROUPS = ("experiment", "hydra", "logger", "protocol")
"""Overrides that choose files of `conf/`, or are Hydra's own."""
REFERRED_TO = ("network_size", "precision")
"""Like the settings that `Settings` does not list, these act only where an experiment refers to them."""
MAIN = ("backbone", "ridge", "working_size", "folds", "seed")
ANY_TRAINER = {
    *("accelerator", "devices", "num_nodes", "strategy", "plugins", "callbacks", "logger", "profiler"),
    *("deterministic", "benchmark", "enable_progress_bar", "default_root_dir"),
}
INSTEAD = {"max_epochs": "fit.epochs", "gradient_clip_val": "fit.clip", "precision": "precision"}
"""Arguments of the `Trainer` that follow from a setting of ours."""
FIXED = {"enable_checkpointing", "num_sanity_val_steps", "use_distributed_sampler", "check_val_every_n_epoch"}


def refuse_idle_settings(settings: Settings, classifier: Spec, templates: dict[str, Any], swept: bool) -> None:
    """`templates` are the settings before their `${…}` were filled in. If experiments are `swept`, there is a note."""
    for key in settings.typed:
        if cause := _why_idle(key, settings, classifier, templates):
            if not swept:
                raise FigclsError(f"{key} has no effect on experiment={settings.name}, because {cause}. Leave it out.")
            log.info(f"{key} has no effect on experiment={settings.name}, because {cause}.")


def used_settings(settings: Settings, classifier: Spec, templates: dict[str, Any]) -> dict[str, Any]:
    """For the report: what the user typed and the main hyperparameters, less those that did not shape the model."""
    typed = {key: value for key, value in settings.typed.items() if key not in ("out", "overwrite")}
    if settings.base:
        return typed | {"base": settings.base, "seed": settings.seed}
    values = settings.model_dump()
    main = {key: values[key] for key in MAIN if values.get(key) is not None}
    main |= {f"fit.{key}": value for key, value in (values["fit"] or {}).items()}
    if not any(block.extractor.get("kind") == "googlenet" for block in settings.features.values() if block):
        main.pop("fit.auxiliary_weight", None)  # no other network has auxiliary heads
    used = {key: value for key, value in (typed | main).items() if not _why_idle(key, settings, classifier, templates)}
    return used | {"experiment": settings.name, "protocol": settings.protocol.name}


def _why_idle(key: str, settings: Settings, classifier: Spec, templates: dict[str, Any]) -> str | None:
    top, name, *_ = (*key.split("@")[0].replace("/", ".").split("."), "")
    used = recipe.block_names(classifier) + ([settings.novelty["block"]] if settings.novelty else [])
    classes = [extractors.lookup(block.extractor.get("kind", "")) for n in used if (block := settings.features.get(n))]
    of_images = [cls for cls in classes if getattr(cls, "reads", "image") == "image"]
    parts = list(_parts(classifier))
    if top in GROUPS or "@" in key or (top == "second_backbone" and templates.get(top, "") is None):
        return None
    if top in REFERRED_TO or top not in Settings.model_fields:
        blocks = {block: templates["features"].get(block) for block in used}
        others = {key: value for key, value in templates.items() if key != "features"}
        return None if f"${{{top}" in json.dumps([blocks, others]) else "no part of it reads that setting"
    if top in ("working_size", "view") and all(
        issubclass(cls, Network) or getattr(cls, "view", None) for cls in of_images
    ):
        return "it has no descriptors, and a network has a size of its own"
    if top == "codebook" and not any(cls.learns() for cls in of_images):
        return "it has no visual words"
    if top == "transductive" and not any(getattr(part, "transductive", False) for part in map(_learner, parts)):
        return "it has no PCA or NMF"
    if top == "bad_cuts" and settings.fit:
        return "a network that is trained has outputs for the classes alone"
    if top == "features" and name not in ("", *used) and settings.features.get(name):
        return f"its classifier does not read the block {name}"
    if top in ("folds", "analysis") and settings.fit:
        return "a network is trained once, and scored on validation figures"
    if top == "folds" and _scores_itself(classifier) and not (settings.analysis.k_fold or settings.analysis.ablation):
        return "it leaves out each group in closed form, unless analysis.k_fold=true"
    if top == "trainer" and name not in ("", *ANY_TRAINER):
        if not settings.fit:
            return "it is fitted in closed form, in one step"
        if name in INSTEAD or name in FIXED:
            return f"{INSTEAD.get(name, 'figcls')} decides that"
    return None


def _parts(spec: Any) -> Iterator[Spec]:
    """Every spec within a spec."""
    if isinstance(spec, dict) and "kind" in spec:
        yield spec
    for inner in spec.values() if isinstance(spec, dict) else spec if isinstance(spec, list) else ():
        yield from _parts(inner)


def _learner(spec: Spec) -> Any:
    return learners.lookup(spec["kind"]) if spec["kind"] in learners.classes else None


def _scores_itself(classifier: Spec) -> bool:
    """Whether fitting gives the out-of-fold scores as a by-product."""
    head = classifier.get("head", {})
    by_ridge = head.get("kind") in ("pseudo_inverse", "kernel_ridge") and head.get("ridge", "auto") == "auto"
    return classifier["kind"] == "stack" or by_ridge
