"""What a run will train, settled from its settings and its data before any heavy work."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from figcls.console import log
from figcls.data.figure import Figure
from figcls.errors import FigclsError
from figcls.learners.svm import refuse_past_limit
from figcls.models import recipe
from figcls.registry import Spec, build, lookup
from figcls.training.gradient.recipe import Recipe

INPUTS = {"image": "images", "caption": "captions", "fulltext": "full texts"}


@dataclass
class Plan:
    """The specs of the blocks and the classifier, less whatever the data gives nothing to."""

    blocks: dict[str, Spec]
    classifier: Spec
    novelty: Spec | None


def make_plan(config: dict[str, Any], figures: Sequence[Figure]) -> Plan:
    """`figures` are the labelled ones."""
    if config["fit"]:
        Recipe.read(config["fit"])
    features = config["features"]
    for name, block in features.items():
        if block is not None and not (isinstance(block, dict) and "extractor" in block):
            raise FigclsError(f"The block features.{name} needs an extractor, as in {{extractor: {{kind: cedd}}}}.")
    classifier = recipe.expand(config["model"], features)
    training = [figure for figure in figures if figure.split in (None, "train")]
    reads = {name: _reads(features[name]["extractor"]) for name in recipe.block_names(classifier)}
    absent = [field for field in INPUTS if field in reads.values() and not any(_has(f, field) for f in training)]
    dropped = [name for name, field in reads.items() if field in absent]
    lacking = " or ".join(INPUTS[field] for field in absent)
    kept = recipe.without(classifier, dropped)
    if kept is None:
        raise FigclsError(
            f"experiment={config['name']} needs {lacking or 'features'}, and the training figures have none. "
            f"Give a manifest with the column {' or '.join(absent)}, or choose another experiment."
        )
    if dropped:
        log.warning(f"The training figures have no {lacking}, so these blocks are dropped: {', '.join(dropped)}.")
    if any(leaf.get("head", {}).get("kind") in ("svm", "linear_svm") for leaf in recipe.leaves(kept)):
        refuse_past_limit(_expected_size(figures, config["data"]["test_share"]))
    build(kept, classes=sorted({str(figure.label) for figure in training}))  # wrong settings fail now, not in an hour
    names = recipe.block_names(kept)
    novelty = config["novelty"] if "image" in reads.values() and "image" not in absent else None
    names += [novelty["block"]] if novelty else []
    return Plan({name: features[name] for name in names}, kept, novelty)


def _expected_size(figures: Sequence[Figure], test_share: float) -> int:
    """Of the training split, which is drawn only after the figures are read."""
    splits = Counter(figure.split for figure in figures)
    return splits["train"] + round(splits[None] * (1 if splits["test"] else 1 - test_share))


def _reads(extractor: Spec) -> str:
    """Text extractors name their field in the spec or in the class."""
    cls = lookup(extractor["kind"])
    return extractor.get("field") or getattr(cls, "reads", "image")


def _has(figure: Figure, field: str) -> bool:
    return bool(getattr(figure, field) or (field == "fulltext" and figure.fulltext_file))
