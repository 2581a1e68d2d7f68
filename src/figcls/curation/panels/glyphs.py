"""Find the shapes that could be a panel's letter, and read them with a small network."""

from string import ascii_letters
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor, nn

from figcls.curation.panels.detector import Convolution

SIDE = 1000
"""Letters are sought in a copy whose longer side has so many pixels. All lengths here are in those."""
CROP, CONTEXT = 32, 2.6
"""The reader sees a square of so many pixels, which is so many times as high as the shape."""
CLASSES = (*ascii_letters, "")
PLACES = np.array([(0, 0), (0.5, 1), (0, 1), (1, 0), (1, 1), (0.5, 0), (0, 0.5)])
"""Where a letter may stand, as shares of its panel's width and height."""
NEAREST = np.array([8, 5, 2, 4, 2, 2, 2])
"""How many shapes are read at each."""
FARTHEST = 140


class Glyphs(NamedTuple):
    boxes: np.ndarray
    crops: Tensor
    """uint8 (N, 1, CROP, CROP), always dark on light."""


class LetterReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            Convolution(1, 32, 6, 2), Convolution(32, 48, stride=2), Convolution(48, 48), Convolution(48, 64, stride=2)
        )
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(CROP**2, 128), nn.ReLU(), nn.Linear(128, len(CLASSES)))

    def forward(self, crops: Tensor) -> Tensor:
        """Logits for CLASSES, of which the last is anything but a letter that stands alone."""
        return self.head(self.convolutions(1 - crops / 255)).float()


def distances(glyphs: np.ndarray, panels: np.ndarray) -> np.ndarray:
    """From each glyph to each of the PLACES of each panel, (glyphs, panels, places). Outwards counts less."""

    def points(boxes: np.ndarray) -> np.ndarray:
        return boxes[:, None, :2] + PLACES * (boxes[:, None, 2:] - boxes[:, None, :2])

    offsets = points(glyphs)[:, None] - points(panels)
    offsets *= np.where(offsets * (PLACES - 0.5) > 0, 0.6, 1)
    return np.hypot(offsets[..., 0], offsets[..., 1])


def find_glyphs(grey: Image.Image, panels: np.ndarray) -> Glyphs:
    """The connected shapes, dark or light, of a letter's size that lie nearest to the panels' PLACES."""
    pixels, boxes, crops = np.asarray(grey), list[np.ndarray](), []
    for light, ink in ((False, pixels < 165), (False, pixels < 75), (True, pixels > 190)):
        shapes = ndimage.find_objects(ndimage.label(ink, np.ones((3, 3)))[0])
        found = np.array([(x.start, y.start, x.stop, y.stop) for y, x in shapes], float).reshape(-1, 4)
        width, height = (found[:, 2:] - found[:, :2]).T
        found = found[(height >= 5) & (height <= 70) & (width >= 2) & (width <= 2 * height)]
        away = distances(found, panels)
        near = (away.argsort(0).argsort(0) < NEAREST) & (away < FARTHEST)
        for box in found[near.any((1, 2))]:
            if light or not boxes or np.abs(np.array(boxes) - box).max(1).min() > 1:
                boxes.append(box)
                crops.append(255 - _crop(grey, box, 0) if light else _crop(grey, box, 255))
    return Glyphs(np.array(boxes).reshape(-1, 4), torch.from_numpy(np.array(crops, np.uint8)).view(-1, 1, CROP, CROP))


def _crop(grey: Image.Image, box: np.ndarray, paper: int) -> np.ndarray:
    side = round(CONTEXT * max(box[3] - box[1], 7))
    square = Image.new("L", (side, side), paper)
    square.paste(grey, (round((side - box[0] - box[2]) / 2), round((side - box[1] - box[3]) / 2)))
    return np.asarray(square.resize((CROP, CROP), Image.Resampling.BILINEAR))
