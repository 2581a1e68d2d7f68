"""A hash of what a figure shows, so that copies are recognised whatever their name, format or metadata."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from figcls.data.figure import Figure
from figcls.data.views import View
from figcls.features.base import Extractor
from figcls.registry import register


@register("fingerprint")
class Fingerprint(Extractor):
    """uint8 (B, 3, H, W) -> (B, 12): the bytes of a hash of the pixels."""

    view = View(64)

    def forward(self, images: Tensor) -> Tensor:
        hashes = [list(hashlib.sha256(image.tobytes()).digest()[:12]) for image in images.cpu().numpy()]
        return torch.tensor(hashes, dtype=torch.float32)


BLOCK = {"fingerprint": {"extractor": {"kind": "fingerprint"}}}
"""The block to add to a feature set, so that figures are fingerprinted in the pass that decodes them anyway."""


def fingerprints(figures: Sequence[Figure], block: Tensor | None) -> list[str]:
    """Each figure's fingerprint as text: of its image where that could be read, else of its words, else empty."""
    rows = block.byte().numpy() if block is not None else np.zeros((len(figures), 1))
    hashes = (row.tobytes() if row.any() else _of_words(figure) for figure, row in zip(figures, rows, strict=True))
    return [f"fp{content.hex()}" if content else "" for content in hashes]  # letters first: no number to a spreadsheet


def _of_words(figure: Figure) -> bytes:
    words = figure.caption or figure.fulltext or (figure.fulltext_file and figure.fulltext_file.name)
    return hashlib.sha256(" ".join(words.split()).encode(errors="replace")).digest()[:12] if words else b""
