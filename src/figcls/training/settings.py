"""The settings of a run, with their types. `conf/` holds the values, and docs/training.md their meaning.

Nothing here imports torch, so that a mistake is reported at once.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

Fraction = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=0.9)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)


class Data(Section):
    path: str | list[str] | None
    label: str
    group: str
    image: str | None
    caption: str | None
    fulltext: str | None
    encoding: str | None
    layout: Literal["auto", "imageclef2016"]
    test_share: Share
    val_share: Share
    drawn: Annotated[int, Field(ge=0, le=1000)] = 0


class View(Section):
    size: Annotated[int, Field(ge=8, le=4096)] | None
    fit: Literal["stretch", "pad"]
    trim: bool


class Analysis(Section):
    selection: bool
    k_fold: bool
    ablation: bool
    leave_one_out: Literal["sample", "group"] | None


class Departure(Section):
    text: str
    experiments: list[str]


class Protocol(Section):
    name: str
    departures: list[Departure]


class Block(Section):
    """An extractor's output, or a part of it, and the learners that prepare it for a classifier."""

    extractor: dict[str, Any]
    part: str | None = None
    family: str | None = None
    steps: list[dict[str, Any]] = []
    components: PositiveInt | None = None
    needs: str | None = None
    """A block without which this one is left out too."""


class Recipe(Section):
    """How to train a network: the `fit` settings."""

    epochs: PositiveInt
    batch_size: Annotated[int, Field(ge=2)]
    optimiser: Literal["sgd", "adamw"]
    rate: PositiveFloat | Literal["auto"]
    momentum: Fraction
    weight_decay: Fraction
    schedule: Literal["steps", "cosine"]
    warm_up: Fraction
    clip: PositiveFloat | None
    label_smoothing: Fraction
    auxiliary_weight: Annotated[float, Field(ge=0)]
    snapshot: PositiveInt | Literal["best", "last"]
    zoom: Fraction
    shift: Fraction
    rotation: Annotated[float, Field(ge=0, le=180)]
    light: Fraction
    mirror: bool

    @property
    def last_epoch(self) -> int:
        """Where training stops: epochs after a named snapshot cannot change it."""
        return self.snapshot if isinstance(self.snapshot, int) else self.epochs

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.last_epoch > self.epochs:
            raise ValueError(f"fit.snapshot is {self.snapshot}, but fit.epochs is only {self.epochs}.")
        if self.rate == "auto" and self.optimiser != "adamw":
            raise ValueError("fit.rate=auto is for AdamW. With SGD give a number, such as fit.rate=0.01.")
        return self


class Settings(Section):
    """Further ones, such as `backbone`, are there for an experiment to refer to, and are checked where it does."""

    model_config = ConfigDict(extra="allow")

    name: str
    out: str | None
    overwrite: bool
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    folds: Annotated[int, Field(ge=2, le=1000)]
    cache: bool
    network_size: Annotated[int, Field(ge=32, le=2048)]
    working_size: Annotated[int, Field(ge=8, le=4096)] | None
    precision: Literal["auto", "float32", "bfloat16", "int8"]
    codebook: str | None
    transductive: bool
    predict_unlabelled: NonNegativeInt
    data: Data
    view: View
    analysis: Analysis
    protocol: Protocol
    features: dict[str, Block | None]
    model: dict[str, Any]
    novelty: dict[str, Any] | None
    bad_cuts: dict[str, Any] | None
    base: str | None
    fit: Recipe | None
    trainer: dict[str, Any]
    """The arguments of Lightning's `Trainer`."""
    overrides: list[str]
    """What the user typed."""

    @property
    def typed(self) -> dict[str, str]:
        """The `overrides`, by the names of their settings."""
        return dict(override.lstrip("+~").replace("'", "").partition("=")[::2] for override in self.overrides)
