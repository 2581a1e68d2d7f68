"""The tiny pictures in TensorBoard's projector."""

from collections.abc import Sequence

from torch import Tensor

from figcls.data.figure import Figure
from figcls.data.views import View
from figcls.features.base import Extractor
from figcls.features.extraction import FeatureSet
from figcls.registry import register

SIDE = 48


@register("sprite")
class Sprite(Extractor):
    """The pixels themselves. As features they are cached, so that a retraining does not decode large files for them."""

    view = View(SIDE, "pad")

    def forward(self, images: Tensor) -> Tensor:
        return images.flatten(1) / 255


def sprites(figures: Sequence[Figure]) -> Tensor | None:
    """(n, 3, SIDE, SIDE) in 0..1, black where there is no image. None if no figure has one."""
    block = FeatureSet({"sprite": {"extractor": {"kind": "sprite"}}}).extract(figures).blocks.get("sprite")
    return None if block is None else block.view(-1, 3, SIDE, SIDE)
