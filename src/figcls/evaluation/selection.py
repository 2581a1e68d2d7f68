"""The paper's criterion for model selection (Equation 1), and the viewpoint paper's leave-one-out."""

from dataclasses import replace
from statistics import fmean

import torch
from torch import Tensor

from figcls.data.splits import hold_out
from figcls.errors import FigclsError
from figcls.evaluation.cross_validation import CrossValidation, accuracy
from figcls.evaluation.findings import Table
from figcls.learners.base import Chain, Learner
from figcls.learners.svm import gram_rows
from figcls.models import recipe
from figcls.models.classifiers.base import Split

BOOTSTRAPS = 8
VALIDATION_SHARE = 0.2


def selection_error(data: CrossValidation, validation: Tensor) -> Table:
    """Err = 0.368·Err_val + 0.632·Err_boot. `validation` marks the user's validation rows, if there are any."""
    rows = data.labelled
    own = bool(validation.any())
    held = validation[rows]
    if not own:
        labels, keys = ([str(value) for value in column[rows].tolist()] for column in (data.y, data.groups))
        held = torch.as_tensor(hold_out(labels, keys, VALIDATION_SHARE, data.seed), device=rows.device)
    splits = [(rows[~held], rows[held]), *bootstraps(rows[~held] if own else rows, data.groups, data.seed)]
    if not all(len(train) and len(test) for train, test in splits):
        raise FigclsError("There are too few groups of training figures for analysis.selection.")
    on_validation, *on_bootstraps = data.errors(splits, "Model selection")
    errors = {"validation": on_validation, "bootstrap": fmean(on_bootstraps)}
    errors["combined"] = 0.368 * errors["validation"] + 0.632 * errors["bootstrap"]
    return Table(
        "Model selection",
        f"Combined = 0.368 × the error on {'the validation set' if own else 'a grouped fifth of the training figures'}"
        f" + 0.632 × the mean error on the groups left out of {BOOTSTRAPS} bootstrap samples. Lower is better.",
        [{"estimate": name, "error": error} for name, error in errors.items()],
    )


def bootstraps(rows: Tensor, groups: Tensor, seed: int) -> list[Split]:
    """Whole groups drawn with replacement to fit on, and the groups that were not drawn to score."""
    names, group_of_row = groups[rows].unique(return_inverse=True)
    generator = torch.Generator().manual_seed(seed)
    draws = torch.randint(len(names), (BOOTSTRAPS, len(names)), generator=generator).to(rows.device)
    copies = [draw.bincount(minlength=len(names))[group_of_row] for draw in draws]
    return [(rows.repeat_interleave(times), rows[times == 0]) for times in copies]


def leave_one_out(data: CrossValidation, unit: str) -> Table:
    """Accuracy when each sample, or each group, is left out in turn."""
    folds = data.groups if unit == "group" else torch.arange(len(data.y), device=data.y.device)
    scores = share_grams(data).cross_validate(folds, "Leaving one out")
    return Table(
        "Leave-one-out",
        "By sample, a figure's group stays in training, so the accuracy is higher than new groups will see."
        if unit == "sample"
        else "Each group (patient, article or compound figure) is left out in turn.",
        [{"left out": unit, "accuracy": accuracy(scores, data.y)}],
    )


def share_grams(data: CrossValidation) -> CrossValidation:
    """The same, with one Gram matrix for all folds wherever a linear SVM follows learners that see no labels."""
    blocks = dict(data.blocks)

    def precompute(node: recipe.Node) -> recipe.Node:
        chains = {name: Chain(steps).to(data.y.device) for name, steps in node["blocks"].items()}
        joint = Chain(node.get("joint", [])).to(data.y.device)
        steps = [step for chain in (*chains.values(), joint) for step in chain]
        if node.get("head", {}).get("kind") != "linear_svm" or any(
            isinstance(s, Learner) and s.supervised for s in steps
        ):
            return node
        X = torch.cat([chain.fit(blocks[name], data.y, data.groups) for name, chain in chains.items()], dim=1)
        name = f"gram{len(blocks)}"
        blocks[name] = gram_rows(joint.fit(X, data.y, data.groups))
        return node | {"blocks": {name: []}, "joint": [], "head": {**node["head"], "precomputed": True}}

    spec = recipe.rewrite(data.spec, precompute) or {}
    return replace(data, spec=spec, blocks={name: blocks[name] for name in recipe.block_names(spec)})
