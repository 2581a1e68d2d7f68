"""The `fit` config group: its settings, their checks, and the optimiser and schedule that they describe."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import torch
from torch import nn

from figcls.errors import FigclsError

FRESH_RATE = 1e-3
"""AdamW's rate under `rate: auto` for a new last layer, and for networks whose batch norm absorbs large steps."""
GENTLE_RATE = 3e-5
"""The same for networks without batch norm, such as ViTs, which forget what they knew at a higher one."""


def _setting(expected: str, valid: Callable[[Any], bool]) -> Any:
    return field(metadata={"expected": expected, "valid": valid})


def _number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _whole(least: int) -> Any:
    return _setting(f"a whole number, at least {least}", lambda value: type(value) is int and value >= least)


def _fraction() -> Any:
    return _setting("a number from 0 to below 1", lambda value: _number(value) and 0 <= value < 1)


def _one_of(*names: str) -> Any:
    return _setting(" or ".join(names), lambda value: value in names)


@dataclass(frozen=True)
class Recipe:
    """How to train. `conf/fit/` holds the values and docs/networks.md their meaning."""

    epochs: int = _whole(1)
    batch_size: int = _whole(2)
    optimiser: str = _one_of("sgd", "adamw")
    rate: float | str = _setting(
        "a positive number or auto", lambda value: value == "auto" or (_number(value) and value > 0)
    )
    momentum: float = _fraction()
    weight_decay: float = _fraction()
    schedule: str = _one_of("steps", "cosine")
    warm_up: float = _fraction()
    clip: float | None = _setting(
        "a positive number or null", lambda value: value is None or (_number(value) and value > 0)
    )
    label_smoothing: float = _fraction()
    auxiliary_weight: float = _setting("a number, at least 0", lambda value: _number(value) and value >= 0)
    snapshot: int | str = _setting(
        "best, last or the number of an epoch",
        lambda value: value in ("best", "last") or (type(value) is int and value >= 1),
    )
    zoom: float = _fraction()
    shift: float = _fraction()
    rotation: float = _setting("0 to 180 degrees", lambda value: _number(value) and 0 <= value <= 180)
    light: float = _fraction()
    mirror: bool = _setting("true or false", lambda value: type(value) is bool)

    @classmethod
    def read(cls, settings: Mapping[str, Any]) -> "Recipe":
        """The recipe in a plain dict, or an error that names the first wrong setting."""
        names = [setting.name for setting in fields(cls)]
        if unknown := [name for name in settings if name not in names]:
            raise FigclsError(f"There is no setting fit.{unknown[0]}. The settings are {', '.join(names)}.")
        for setting in fields(cls):
            if setting.name not in settings or not setting.metadata["valid"](settings[setting.name]):
                given = repr(settings[setting.name]) if setting.name in settings else "missing"
                raise FigclsError(f"fit.{setting.name} is {given}, but must be {setting.metadata['expected']}.")
        recipe = cls(**settings)
        if recipe.last_epoch > recipe.epochs:
            raise FigclsError(f"fit.snapshot is {recipe.snapshot}, but fit.epochs is only {recipe.epochs}.")
        if recipe.rate == "auto" and recipe.optimiser != "adamw":
            raise FigclsError("fit.rate=auto is for AdamW. With SGD give a number, such as fit.rate=0.01.")
        return recipe

    @property
    def last_epoch(self) -> int:
        """Where training stops: epochs after a named snapshot cannot change it."""
        return self.snapshot if isinstance(self.snapshot, int) else self.epochs

    def rate_factor(self, step: int, steps_an_epoch: int) -> float:
        """What the rate is multiplied by at a step, counted from 0."""
        steps = self.epochs * steps_an_epoch
        rising = min(1, (step + 1) / max(1, self.warm_up * steps))
        if self.schedule == "cosine":
            return rising * (1 + math.cos(math.pi * step / steps)) / 2
        return rising * 0.1 ** (3 * (step // steps_an_epoch) // self.epochs)

    def make_optimiser(self, network: nn.Module) -> torch.optim.Optimizer:
        """Only matrices and filters decay: decay would turn a PReLU into a ReLU."""
        head: set[nn.Parameter] = set()
        if self.rate == "auto":
            rate = FRESH_RATE if any(isinstance(part, nn.BatchNorm2d) for part in network.modules()) else GENTLE_RATE
            classifier = getattr(network, "get_classifier", lambda: None)()
            head = set(classifier.parameters()) if isinstance(classifier, nn.Module) else set()
        else:
            rate = float(self.rate)
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for weights in network.parameters():
            key = FRESH_RATE if weights in head else rate, self.weight_decay if weights.ndim > 1 else 0.0
            groups.setdefault(key, []).append(weights)
        settings = [{"params": group, "lr": lr, "weight_decay": decay} for (lr, decay), group in groups.items()]
        if self.optimiser == "sgd":
            return torch.optim.SGD(settings, momentum=self.momentum, fused=True)
        return torch.optim.AdamW(settings, betas=(float(self.momentum), 0.999), fused=True)
