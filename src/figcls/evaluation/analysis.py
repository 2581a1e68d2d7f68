"""What each part of a model contributes: the paper's Tables 1 and 2 and its Figure 6."""

from dataclasses import replace

import torch
from torch import Tensor

from figcls.errors import FigclsError
from figcls.evaluation.cross_validation import CrossValidation, accuracy
from figcls.evaluation.findings import Correlation, Table
from figcls.features.feature_set import Blocks, take
from figcls.features.text.words import Words
from figcls.learners.terms import InformationGain
from figcls.models import recipe
from figcls.models.classifiers.committee import Committee
from figcls.models.model import Model
from figcls.models.predictions import Predictions

TOP_TERMS = 30
MOST_ROWS = 10_000
MOST_COLUMNS = 1000
"""A wider correlation matrix shows nothing."""


def ablation(data: CrossValidation, folds: int, full: float) -> Table:
    """Table 2: the out-of-fold accuracy with each block left out, against the `full` model's."""
    rows = []
    for name in recipe.block_names(data.spec):
        spec = recipe.without(data.spec, [name])
        if spec is None:
            raise FigclsError(f"analysis.ablation needs two blocks or more, and this model has only {name}.")
        left = accuracy(replace(data, spec=spec).cross_validate(folds, f"Without {name}"), data.y)
        rows.append({"block": name, "accuracy without it": left, "gain": full - left})
    return Table(
        "Leave one block out",
        f"Accuracy in {folds} grouped folds of the training figures. The gain is what the block adds to the others.",
        sorted(rows, key=lambda row: -row["gain"]),
        chart="gain",
    )


def member_accuracies(model: Model, blocks: Blocks, y: Tensor) -> Table | None:
    """Each member of a committee beside the committee. A label that the model lacks must be past its classes."""
    if not isinstance(model.classifier, Committee) or not len(y):
        return None
    parts = {**model.classifier.members, "combined": model.classifier}
    rows = [
        {"member": name, "accuracy": accuracy(part(blocks)[:, : len(model.classes)], y)} for name, part in parts.items()
    ]
    return Table("Members", "Accuracy on the readable test figures.", rows, chart="accuracy")


def bad_cuts(bad: Predictions, good: Predictions) -> Table:
    """How often `doubtful_cut` is right."""
    rows = [
        {"pictures": name, "count": len(part.figures), "flagged": float(part.doubtful_cut.double().mean())}
        for name, part in (("badly cut", bad), ("good panels", good))
        if part.doubtful_cut is not None
    ]
    return Table("Doubtful cuts", "The share of the test pictures for which doubtful_cut is true.", rows)


def top_terms(model: Model) -> Table | None:
    """Table 1: the stems with the highest information gain."""
    rows: dict[str, dict[str, str]] = {}
    for fusion in model.fusions():
        for name, chain in fusion.chains.items():
            words = model.features.extractors[model.features.sources[name][0]]
            if isinstance(words, Words) and len(chain) and isinstance(chain[0], InformationGain):
                terms = words.terms
                best = [terms[column] for column in chain[0].kept[:TOP_TERMS].tolist()]
                rows.setdefault(name, {"text": name, "terms": ", ".join(best)})
    return Table("Top terms", "By information gain, the highest first.", list(rows.values())) if rows else None


def correlation(model: Model, blocks: Blocks) -> Correlation | None:
    """Figure 6, from the first few thousand figures."""
    fused = model.fused_columns(take(blocks, torch.arange(min(MOST_ROWS, len(next(iter(blocks.values())))))))
    widths = {name: block.shape[1] for name, block in fused.items()}
    if len(fused) < 2 or sum(widths.values()) > MOST_COLUMNS:
        return None
    return Correlation(torch.corrcoef(torch.cat(list(fused.values()), dim=1).T).nan_to_num().cpu(), widths)
