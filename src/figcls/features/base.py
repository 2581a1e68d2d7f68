"""The extractor contract."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from figcls.data.images.views import View


class Extractor(nn.Module):
    """Turns a batch of figures into one raw block.

    `forward` takes uint8 images (B, 3, H, W) of any one size, or B strings if it `reads` text, and gives a float32
    matrix (B, D), sparse for words. A figure's row must not depend on the rest of its batch. Fitted state is buffers.
    The constructor's annotations say which settings are valid. `figcls.register` has an example.
    """

    contract = "extractor"
    spec: dict[str, Any]
    """Set by the registry."""
    reads: Literal["image", "caption", "fulltext"] = "image"
    view: View | None = None
    """None stands for the model's working size."""
    row_type: type[np.generic] = np.float32
    """What its rows are kept as."""
    identity: str | None = None
    """The engine's hash of its code, settings and weights, if that is known without looking at them."""

    def parts(self) -> dict[str, slice]:
        """Named column ranges, which classifiers can ask for as `<extractor>.<part>`."""
        return {}

    def prepare(self, inputs: Sequence[Any]) -> None:
        """Learn, without labels, from the training figures: their strings, or uint8 images (3, H, W).

        Images are decoded as they are indexed, and may differ in size.
        """

    @classmethod
    def learns(cls) -> bool:
        """Whether it needs `prepare` before it is called."""
        return cls.prepare is not Extractor.prepare

    def arithmetic(self, device: torch.device) -> torch.dtype | None:
        """The precision it computes in on `device`, if that depends on the device."""
        return None

    def saved_spec(self) -> dict[str, Any]:
        """The spec that builds this extractor again, offline, ready to take its `state_dict()`."""
        return self.spec
