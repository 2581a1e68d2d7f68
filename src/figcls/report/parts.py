"""The parts of a report, which its page and TensorBoard both show."""

from dataclasses import dataclass, field
from typing import Any

from figcls.data.figure import Figure


@dataclass
class Card:
    """A figure with the model's answer."""

    figure: Figure
    picture: bytes | None
    """A JPEG file."""
    predicted: str
    confidence: float


@dataclass
class Exhibit:
    """Any of a plot, a table and some figures, with the words that explain them."""

    title: str
    text: str
    plot: bytes | None = None
    rows: list[dict[str, Any]] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)


@dataclass
class Missing:
    """A section that this run lacks."""

    title: str
    cause: str
