"""What each part of a model contributes: the paper's Tables 1 and 2 and its Figure 6."""

from dataclasses import replace

import torch
from torch import Tensor

from figcls.errors import FigclsError
from figcls.evaluation.findings import Correlation, Table
from figcls.evaluation.study import Study, accuracy
from figcls.features.extraction import Blocks, take
from figcls.features.text import Words
from figcls.learners.terms import InformationGain
from figcls.models import recipe
from figcls.models.committee import Committee
from figcls.models.fusion import Fusion
from figcls.models.model import Model

TOP_TERMS = 30
MOST_ROWS = 10_000
MOST_COLUMNS = 1000
"""A wider correlation matrix shows nothing."""


def ablation(study: Study, folds: int, full: float) -> Table:
    """Table 2: the out-of-fold accuracy with each block left out, against the `full` model's."""
    rows = []
    for name in recipe.block_names(study.spec):
        spec = recipe.without(study.spec, [name])
        if spec is None:
            raise FigclsError(f"analysis.ablation needs two blocks or more, and this model has only {name}.")
        left = accuracy(replace(study, spec=spec).cross_validate(folds, f"Without {name}"), study.y)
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
    rows = [{"member": name, "accuracy": accuracy(part(blocks), y)} for name, part in parts.items()]
    return Table("Members", "Accuracy on the readable test figures.", rows, chart="accuracy")


def top_terms(model: Model) -> Table | None:
    """Table 1: the stems with the highest information gain."""
    rows: dict[str, dict[str, str]] = {}
    for fusion in _fusions(model):
        for name, chain in fusion.chains.items():
            words = model.features.extractors[model.features.sources[name][0]]
            if isinstance(words, Words) and len(chain) and isinstance(chain[0], InformationGain):
                terms = words.terms
                best = [terms[column] for column in chain[0].kept[:TOP_TERMS].tolist()]
                rows.setdefault(name, {"text": name, "terms": ", ".join(best)})
    return Table("Top terms", "By information gain, the highest first.", list(rows.values())) if rows else None


def fused_columns(model: Model, blocks: Blocks) -> Blocks:
    """Each block as the first classifier that reads it sees it, after its learners."""
    fused: Blocks = {}
    for fusion in _fusions(model):
        fused |= {name: chain(blocks[name]) for name, chain in fusion.chains.items() if name not in fused}
    return {name: block for name, block in fused.items() if not block.is_sparse}


def correlation(model: Model, blocks: Blocks) -> Correlation | None:
    """Figure 6, from the first few thousand figures."""
    fused = fused_columns(model, take(blocks, torch.arange(min(MOST_ROWS, len(next(iter(blocks.values())))))))
    widths = {name: block.shape[1] for name, block in fused.items()}
    if len(fused) < 2 or sum(widths.values()) > MOST_COLUMNS:
        return None
    return Correlation(torch.corrcoef(torch.cat(list(fused.values()), dim=1).T).nan_to_num().cpu(), widths)


def _fusions(model: Model) -> list[Fusion]:
    return [part for part in model.classifier.modules() if isinstance(part, Fusion) and len(part.seen) > 1]


def embedding(model: Model, blocks: Blocks) -> Tensor:
    """(n, D) for the projector: the block that judges novelty, or else the fused columns, or else the scores."""
    blocks = model.on_device(blocks)
    columns = [blocks[model.novelty.block]] if model.novelty else list(fused_columns(model, blocks).values())
    return torch.cat(columns or [model.classifier(blocks).nan_to_num(neginf=0)], dim=1).cpu()
