"""The extractor contract."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from torch import nn


@dataclass(frozen=True)
class View:
    """How a figure is brought to the size at which an extractor sees it."""

    size: int | None
    """The side of the square in pixels. None keeps the figure's own size."""
    fit: Literal["stretch", "pad"] = "stretch"
    """`pad` keeps the aspect ratio and fills the rest with the border's colour."""
    trim: bool = False
    """Whether blank margins are cut first."""


class Extractor(nn.Module):
    """Turns a batch of figures into one raw block.

    `forward` takes uint8 images (B, 3, H, W) of any one size, or B strings if it `reads` text, and gives a float32
    matrix (B, D), sparse for words. A figure's row must not depend on the rest of its batch. Fitted state is buffers.
    """

    spec: dict[str, Any]
    """Set by the registry."""
    reads: Literal["image", "caption", "fulltext"] = "image"
    view: View | None = None
    """None stands for the model's working size."""

    def parts(self) -> dict[str, slice]:
        """Named column ranges, which classifiers can ask for as `<extractor>.<part>`."""
        return {}

    def prepare(self, inputs: Sequence[Any]) -> None:
        """Learn, without labels, from the training figures: their strings, or uint8 images (3, H, W).

        Images are decoded as they are indexed, and may differ in size.
        """

    def saved_spec(self) -> dict[str, Any]:
        """The spec that builds this extractor again, offline, ready to take its `state_dict()`."""
        return self.spec
