"""The tiny pictures in TensorBoard's projector. As features they are cached, which spares decoding large files."""

import numpy as np
from torch import Tensor

from figcls.data.images.views import View
from figcls.features.base import Extractor

SIDE = 48


class Sprite(Extractor):
    """uint8 (B, 3, 48, 48) -> the pixels themselves."""

    view = View(SIDE, "pad")
    row_type = np.uint8

    def forward(self, images: Tensor) -> Tensor:
        return images.flatten(1)
