"""What every extractor without learned weights shares: the input check and the output type."""

import torch
from torch import Tensor

from figcls.errors import FigclsError
from figcls.features.base import Extractor


def check_images(images: object) -> None:
    """Refuse anything but a uint8 tensor (B, 3, H, W)."""
    wanted = "Images must be a uint8 tensor of shape (B, 3, H, W)"
    if not isinstance(images, Tensor):
        raise FigclsError(f"{wanted}, not {type(images).__name__}. Use figcls.read_image(path)[None].")
    if images.dtype != torch.uint8:
        raise FigclsError(f"{wanted}, not {images.dtype}. Scale the pixels to 0..255 and convert them with .byte().")
    if images.ndim != 4 or images.shape[1] != 3 or 0 in images.shape[2:]:
        raise FigclsError(
            f"{wanted}, not {tuple(images.shape)}. Put the three channels before the rows and columns, "
            "and give a single image a batch axis with image[None]."
        )


class Descriptor(Extractor):
    """A fixed formula from pixels to `length` numbers. Subclasses give `describe`."""

    length: int

    def describe(self, images: Tensor) -> Tensor:
        """Contiguous uint8 images (B, 3, H, W) -> (B, ...) of any type, with `length` values an image."""
        raise NotImplementedError

    def constant(self, name: str, value: Tensor) -> None:
        """Keep a table that follows the module to its device but is not saved with it."""
        self.register_buffer(name, value, persistent=False)

    @torch.no_grad()
    def forward(self, images: Tensor) -> Tensor:
        check_images(images)
        if len(images) == 0:
            return images.new_zeros(0, self.length, dtype=torch.float32)
        with torch.autocast("cuda" if images.is_cuda else "cpu", enabled=False):
            return self.describe(images.contiguous()).flatten(1).float()
