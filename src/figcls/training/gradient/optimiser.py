"""The optimiser and the schedule that a recipe describes."""

import math

import torch
from torch import nn

from figcls.training.settings import Recipe

FRESH_RATE = 1e-3
"""AdamW's rate under `rate: auto` for a new last layer, and for networks whose batch norm absorbs large steps."""
GENTLE_RATE = 3e-5
"""The same for networks without batch norm, such as ViTs, which forget what they knew at a higher one."""


def rate_factor(recipe: Recipe, steps_an_epoch: int, step: int) -> float:
    """What the rate is multiplied by at a step, counted from 0."""
    steps = recipe.epochs * steps_an_epoch
    rising = min(1, (step + 1) / max(1, recipe.warm_up * steps))
    if recipe.schedule == "cosine":
        return rising * (1 + math.cos(math.pi * step / steps)) / 2
    return rising * 0.1 ** (3 * (step // steps_an_epoch) // recipe.epochs)


def make_optimiser(recipe: Recipe, network: nn.Module) -> torch.optim.Optimizer:
    """Only matrices and filters decay: decay would turn a PReLU into a ReLU."""
    head: set[nn.Parameter] = set()
    if recipe.rate == "auto":
        rate = FRESH_RATE if any(isinstance(part, nn.BatchNorm2d) for part in network.modules()) else GENTLE_RATE
        classifier = getattr(network, "get_classifier", lambda: None)()
        head = set(classifier.parameters()) if isinstance(classifier, nn.Module) else set()
    else:
        rate = recipe.rate
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for weights in network.parameters():
        key = FRESH_RATE if weights in head else rate, recipe.weight_decay if weights.ndim > 1 else 0.0
        groups.setdefault(key, []).append(weights)
    settings = [{"params": group, "lr": lr, "weight_decay": decay} for (lr, decay), group in groups.items()]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(settings, momentum=recipe.momentum, fused=True)
    return torch.optim.AdamW(settings, betas=(recipe.momentum, 0.999), fused=True)
