"""Random changes that leave a figure the same kind of figure."""

from kornia import augmentation
from torch import Tensor, nn

from figcls.training.settings import Recipe


class Augmentation(nn.Module):
    """uint8 (B, 3, S, S) -> float in 0..255 of the same shape, each image changed in its own way, on its device.

    Hue is left alone, because stains and colour maps tell modalities apart.
    """

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.changes = nn.Sequential()
        if recipe.mirror:
            self.changes.append(augmentation.RandomHorizontalFlip())
        if recipe.zoom or recipe.shift or recipe.rotation:
            # Resampling blurs thin lines, so some figures stay as sharp as they will be in prediction.
            scales = (1 - recipe.zoom, 1 + recipe.zoom) * 2
            shifts = recipe.shift, recipe.shift
            self.changes.append(
                augmentation.RandomAffine(float(recipe.rotation), shifts, scales, padding_mode="border", p=0.75)
            )
        if recipe.light:
            self.changes.append(augmentation.RandomContrast((1 - recipe.light, 1 + recipe.light)))
            self.changes.append(augmentation.RandomBrightness((1 - recipe.light / 2, 1 + recipe.light / 2)))

    def forward(self, images: Tensor) -> Tensor:
        return self.changes(images / 255) * 255
