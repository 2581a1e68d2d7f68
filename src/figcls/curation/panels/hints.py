"""What an article says about a figure's panels, beside the pixels."""

from dataclasses import dataclass
from string import ascii_letters

import numpy as np

from figcls.runtime.boxes import Box, area


@dataclass(frozen=True)
class Hints:
    """Boxes are in shares of the picture's width and height."""

    named: tuple[str, ...] = ()
    """The letters that the caption names."""
    printed: tuple[tuple[str, Box], ...] = ()
    """The lone letters that a PDF has as text."""
    images: tuple[Box, ...] = ()
    """Where a PDF places images."""

    def placed_panels(self) -> list[Box]:
        """The images, if they fill the figure and the caption names as many. Most are only pieces of a drawing."""
        inside = [(max(0, x0), max(0, y0), min(1, x1), min(1, y1)) for x0, y0, x1, y1 in self.images]
        fills = len(inside) == len(self.named) and 0.7 < sum(map(area, inside)) < 1.02
        return inside if fills and min(map(area, inside)) > 0.3 / len(inside) else []

    def with_printed(
        self, glyphs: np.ndarray, probabilities: np.ndarray, size: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """A printed letter needs no reading. It settles the glyph in its place, or becomes one."""
        for letter, shares in self.printed:
            box, sure = np.array(shares) * (size * 2), np.eye(probabilities.shape[1])[ascii_letters.index(letter)]
            middles = (glyphs[:, :2] + glyphs[:, 2:]) / 2
            there = ((middles > box[:2]) & (middles < box[2:])).all(1) & (probabilities[:, -1] < 0.9)
            if there.any():
                probabilities = np.where(there[:, None], sure, probabilities)
            else:
                glyphs, probabilities = np.vstack([glyphs, box]), np.vstack([probabilities, sure])
        return glyphs, probabilities
