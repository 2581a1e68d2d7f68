"""The letter reader's examples, and its training."""

import io
import random

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from torch import Tensor
from torch.utils.data import DataLoader, RandomSampler, TensorDataset

from figcls.curation.panels.glyphs import CLASSES, SIDE, distances, find_glyphs
from figcls.curation.panels.training.compose import Composer
from figcls.curation.panels.training.fitting import Fitting
from figcls.curation.panels.training.sources import Sources
from figcls.runtime.boxes import iou, shared_area

BATCH = 128
NO_LETTER = len(CLASSES) - 1


def glyph_examples(sources: Sources, seed: str) -> tuple[Tensor, Tensor]:
    """The shapes that would be read in one composed figure, and their classes."""
    rng = random.Random(seed)
    composer = Composer(sources, rng, SIDE, any_letters=True)
    figure = composer.compose()
    small = ImageOps.scale(figure.image.convert("L"), rng.choice([1, rng.uniform(0.5, 1)]), Image.Resampling.BILINEAR)
    small.save(saved := io.BytesIO(), "JPEG", quality=rng.randint(50, 95))
    glyphs = find_glyphs(Image.open(saved).resize(figure.image.size), panels := np.array(figure.boxes, float))
    # A real picture may bring a letter of its own, which must not be taught as none.
    doubtful = distances(glyphs.boxes, panels)[..., :2].min((1, 2)) < 14
    classes = np.where(doubtful, -1, NO_LETTER)
    for number, box in enumerate(map(tuple, glyphs.boxes)):
        for name, letter, written in composer.letters:
            if iou(box, letter) > 0.45 or iou(box, written) > 0.7:
                classes[number] = CLASSES.index(name)
            elif shared_area(box, written):
                classes[number] = NO_LETTER
    kept = (classes >= 0) & ((classes < NO_LETTER) | (np.array([rng.random() for _ in classes]) < 0.15))
    return glyphs.crops[torch.from_numpy(kept)], torch.from_numpy(classes[kept])


class ReaderFitting(Fitting):
    def train_dataloader(self) -> DataLoader:
        parts = zip(*(glyph_examples(self.sources, f"letters {number}") for number in range(self.steps)), strict=True)
        glyphs = TensorDataset(*map(torch.cat, parts))
        return DataLoader(glyphs, BATCH, sampler=RandomSampler(glyphs, num_samples=self.steps * BATCH))

    def loss(self, batch: list[Tensor]) -> Tensor:
        """On crops that are shifted, stretched, slanted and made fainter."""
        crops, classes = batch
        with torch.autocast(self.device.type, enabled=False):
            noise = torch.randn(len(crops), 2, 3, device=self.device)
            spread = noise.new_tensor([[0.1, 0.08, 0.03], [0.015, 0.06, 0.03]])
            grid = F.affine_grid(torch.eye(2, 3, device=self.device) + noise * spread, list(crops.shape), False)
            crops = F.grid_sample(crops / 255, grid, padding_mode="border", align_corners=False)
            gamma, black, white = torch.rand(3, len(crops), 1, 1, 1, device=self.device)
            crops = torch.lerp(0.35 * black**3, 1 - 0.4 * white**3, crops ** (0.6 + gamma))
        return F.cross_entropy(self.network(255 * crops), classes, label_smoothing=0.01)
