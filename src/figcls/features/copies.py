"""Find figures that show the same picture, although one was resized, saved again or turned grey."""

from typing import Protocol

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.learners.neighbours import nearest

SIDE = 64
"""Of the grey thumbnails that are compared."""
FREQUENCIES = 8.5
"""Candidates are found by the cosine terms up to this frequency, of which there are 64."""
NEIGHBOURS, FARTHEST = 3, 0.1
"""So many are looked at, if their squared distance is no more than this."""
MOST_DIFFERENCE = 0.16
"""Of the pictures' contrast, at any place. Copies stay below this, and charts of other data in one style do not."""
PIECE = 256


class Thumbnails(Protocol):
    """A uint8 tensor (n, SIDE, SIDE), or something that reads the rows of one from disk."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Tensor, /) -> Tensor: ...


def find_originals(thumbnails: Thumbnails) -> Tensor:
    """uint8 (n, SIDE, SIDE) -> (n,) for each picture, the row of one that stands for it and all its copies.

    Two sets of copies merge only if those that stand for them match, so a row of small steps makes no chain.
    """
    vectors = torch.cat([_low_frequencies(thumbnails[rows]) for rows in torch.arange(len(thumbnails)).split(PIECE)])
    originals, sizes = np.arange(len(thumbnails)), np.ones(len(thumbnails), int)
    standing = asking = vectors.any(1).nonzero()[:, 0]  # a blank picture has nothing to be recognised by
    while len(asking) and len(standing) > 1:
        distances, found = nearest(vectors[asking], vectors[standing], 1 + NEIGHBOURS)
        pairs = torch.stack([asking[:, None].expand_as(found), standing[found]], 2)[distances <= FARTHEST]
        pairs = pairs[pairs[:, 0] != pairs[:, 1]].sort(1).values.unique(dim=0)
        differences = torch.cat([_difference(*thumbnails[piece.T]) for piece in pairs.split(PIECE)])
        order = differences.argsort(stable=True)
        matches = pairs[order[differences[order] <= MOST_DIFFERENCE]]
        for first, second in matches.tolist():
            if originals[first] == first and originals[second] == second:
                larger, smaller = (first, second) if sizes[first] >= sizes[second] else (second, first)
                originals[smaller], sizes[larger] = larger, sizes[larger] + sizes[smaller]
        stands = torch.from_numpy(originals) == torch.arange(len(originals))
        standing, asking = standing[stands[standing]], matches[stands[matches]].unique()
    while (originals[originals] != originals).any():
        originals = originals[originals]
    return torch.from_numpy(originals)


def _low_frequencies(thumbnails: Tensor) -> Tensor:
    """(n, 64) unit vectors of cosine terms, each times its frequency so that no one of them dominates."""
    steps = torch.arange(int(FREQUENCIES) + 1.0)
    cosines = (steps[:, None] * (torch.arange(SIDE) + 0.5) * torch.pi / SIDE).cos()
    frequency = torch.hypot(steps[:, None], steps)
    pixels = thumbnails.float()
    terms = cosines @ (pixels - pixels.mean((1, 2), keepdim=True)) @ cosines.T * frequency
    return F.normalize(terms[:, (frequency > 0) & (frequency <= FREQUENCIES)])


def _difference(first: Tensor, second: Tensor) -> Tensor:
    """(n,) the largest local difference of each pair, as a share of its contrast.

    What resizing and compression explain is taken off first, by least squares: a change of brightness, of contrast and
    of sharpness, and a shift by part of a pixel.
    """
    if not len(first):
        return torch.zeros(0)
    first, second = (F.avg_pool2d(pictures.float(), 2, 1) for pictures in (first, second))
    mean = (first + second) / 2
    mean -= mean.mean((1, 2), keepdim=True)
    centre, left, right = mean[:, 1:-1, 1:-1], mean[:, 1:-1, :-2], mean[:, 1:-1, 2:]
    above, below = mean[:, :-2, 1:-1], mean[:, 2:, 1:-1]
    changes = torch.ones_like(centre), centre, left + right - 2 * centre, above + below - 2 * centre
    X = torch.stack([*changes, left - right, above - below], 1).flatten(2)
    y = (first - second)[:, None, 1:-1, 1:-1].flatten(2)
    residuals = y - torch.linalg.solve(X @ X.mT + torch.eye(6), X @ y.mT).mT @ X
    contrast = torch.minimum(*(pictures.amax((1, 2)) - pictures.amin((1, 2)) for pictures in (first, second)))
    return residuals.abs().amax((1, 2)) / contrast.clamp(min=1)
