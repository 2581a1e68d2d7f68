"""What a run will train, settled from its settings and its data before any heavy work."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from figcls.data.demo import is_synthetic
from figcls.data.figure import Figure
from figcls.errors import FigclsError
from figcls.features.feature_set import FeatureSet
from figcls.features.networks.backbone import architecture
from figcls.features.networks.base import cpu_precision
from figcls.features.networks.pinned import DINO
from figcls.learners.svm import refuse_past_limit
from figcls.models import recipe
from figcls.models.model import Model
from figcls.registry import Spec, classifiers, extractors
from figcls.runtime.console import log
from figcls.runtime.devices import choose_device, has_bfloat16
from figcls.training.settings import Settings

INPUTS = {"image": "images", "caption": "captions", "fulltext": "full texts"}
ADDED = re.compile(r"\+{1,2}features\.(\w+)(\.extractor(\.kind)?)?=")


def plan_classifier(settings: Settings) -> Spec:
    """The full spec of the classifier. A block that the user added is read even where the experiment lists its own."""
    _drop_unwanted_blocks(settings)
    blocks = {name: block.model_dump() if block else None for name, block in settings.features.items()}
    model = settings.model
    for name in (added[1] for override in settings.overrides if (added := ADDED.match(override))):
        if (block := blocks.get(name)) and name not in recipe.block_names(recipe.expand(model, blocks)):
            model = recipe.with_block(model, name)
            if not block["steps"] and _reads(block["extractor"]) == "image":
                block["steps"] = [{"kind": "standardise"}]  # its scale is unknown, and the head may not even it out
    expanded = recipe.expand(model, blocks)
    return recipe.without(expanded, [name for name, block in blocks.items() if not block]) or expanded


def _drop_unwanted_blocks(settings: Settings) -> None:
    """Whoever chooses a `backbone` gets that network alone, unless she names the second too."""
    values, features = settings.model_extra or {}, settings.features
    alone = values.get("backbone") != DINO and "second_backbone" not in settings.typed
    if "second_backbone" in values and (alone or not values["second_backbone"]):
        features["siglip"] = None
    features |= {
        name: None for name, block in features.items() if block and block.needs and not features.get(block.needs)
    }


def fit_to_data(settings: Settings, classifier: Spec, figures: Sequence[Figure]) -> Spec:
    """The classifier less the blocks that the labelled `figures` give nothing to."""
    training = [figure for figure in figures if figure.split in (None, "train")]
    reads = {name: _reads(_block(settings, name)["extractor"]) for name in recipe.block_names(classifier)}
    absent = [field for field in INPUTS if field in reads.values() and not any(_has(f, field) for f in training)]
    dropped = [name for name, field in reads.items() if field in absent]
    lacking = " or ".join(INPUTS[field] for field in absent)
    kept = recipe.without(classifier, dropped)
    if kept is None:
        raise FigclsError(
            f"experiment={settings.name} needs {lacking or 'features'}, and the training figures have none. "
            f"Give a manifest with the column {' or '.join(absent)}, or choose another experiment."
        )
    if named := [name for name in dropped if not _block(settings, name)["needs"]]:
        log.warning(f"The training figures have no {lacking}, so these blocks are dropped: {', '.join(named)}.")
    if settings.bad_cuts and not any(figure.label in settings.bad_cuts.get("classes", ()) for figure in training):
        log.warning("No training figure is labelled as a bad cut, so the model will not give `doubtful_cut`.")
        settings.bad_cuts = None
    if any(leaf.get("head", {}).get("kind") in ("svm", "linear_svm") for leaf in recipe.leaves(kept)):
        refuse_past_limit(_expected_size(figures, settings.data.test_share))
    classifiers.build(kept, classes=sorted({str(figure.label) for figure in training}))  # wrong settings fail now
    return kept


def resolve_precision(settings: Settings, classifier: Spec) -> None:
    """Replace `auto` by what it means here, so that the model computes the same way wherever it can."""
    # Without a ridge, the pseudo-inverse magnifies rounding until it changes answers.
    delicate = any(leaf.get("head", {}).get("ridge") == 0 for leaf in recipe.leaves(classifier))
    device = choose_device(settings.trainer.get("accelerator", "auto"))

    def chosen(name: str) -> Any:
        if device.type == "cpu" and not delicate:
            return cpu_precision("auto", architecture(name))
        return "bfloat16" if has_bfloat16(device) and not delicate else "float32"

    used = set()
    for block in filter(None, settings.features.values()):
        if block.extractor.get("precision") == "auto":
            block.extractor["precision"] = chosen(block.extractor.get("name", ""))
            used.add(block.extractor["precision"])
    if settings.precision == "auto" and len(used) < 2:
        settings.precision = used.pop() if used else chosen("")


def make_model(settings: Settings, classifier: Spec, figures: Sequence[Figure], classes: Sequence[str]) -> Model:
    """The model that is to be fitted. A network that is trained gets an output for each class."""
    names = recipe.block_names(classifier)
    has_images = any(_reads(_block(settings, name)["extractor"]) == "image" for name in names)
    novelty = settings.novelty if has_images else None
    blocks = {name: _block(settings, name) for name in names + ([novelty["block"]] if novelty else [])}
    for block in blocks.values() if settings.fit else ():
        block["extractor"]["outputs"] = len(classes)
    features = FeatureSet(blocks, settings.view.model_dump())
    return Model(classes, features, classifier, novelty, describe(settings, figures), settings.bad_cuts).eval()


def describe(settings: Settings, figures: Sequence[Figure]) -> dict[str, Any]:
    """A model's `about`."""
    return {"experiment": settings.name, "label": settings.data.label, "synthetic": is_synthetic(figures)}


def _block(settings: Settings, name: str) -> dict[str, Any]:
    if (block := settings.features.get(name)) is None:
        raise FigclsError(f"There is no block {name!r}. The blocks are: {', '.join(settings.features)}.")
    return block.model_dump()


def _expected_size(figures: Sequence[Figure], test_share: float) -> int:
    """Of the training split, which is drawn only after the figures are read."""
    splits = Counter(figure.split for figure in figures)
    return splits["train"] + round(splits[None] * (1 if splits["test"] else 1 - test_share))


def _reads(extractor: Spec) -> str:
    """Text extractors name their field in the spec or in the class."""
    return extractor.get("field") or getattr(extractors.lookup(extractor.get("kind", "")), "reads", "image")


def _has(figure: Figure, field: str) -> bool:
    return bool(getattr(figure, field) or (field == "fulltext" and figure.fulltext_file))
