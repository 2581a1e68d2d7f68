"""What a figure shows, in short, so that copies are recognised whatever their name, format or metadata."""

import hashlib
from collections.abc import Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor

from figcls.data.figure import Figure
from figcls.data.images.views import View
from figcls.features.base import Extractor
from figcls.features.copies import SIDE, find_originals

HASH_BYTES = 12
WIDTH = HASH_BYTES + SIDE**2


class Fingerprint(Extractor):
    """uint8 (B, 3, H, W) -> uint8 (B, 12 + 64²): a hash of the pixels, then a grey thumbnail."""

    view = View(SIDE)
    row_type = np.uint8

    def forward(self, images: Tensor) -> Tensor:
        rows = bytearray().join(map(fingerprint_of, images.cpu().numpy()))
        return torch.frombuffer(rows, dtype=torch.uint8).view(-1, WIDTH)


def fingerprint_of(pixels: np.ndarray) -> bytes:
    """One image's row, from uint8 (3, SIDE, SIDE)."""
    red, green, blue = np.ascontiguousarray(pixels, np.float32)
    grey = (0.299 * red + 0.587 * green + 0.114 * blue).round().astype(np.uint8)
    return hashlib.sha256(pixels.tobytes()).digest()[:HASH_BYTES] + grey.tobytes()


NAME = "_fingerprint"
BLOCK = {NAME: {"extractor": {"kind": "fingerprint"}}}


def fingerprints(figures: Sequence[Figure], block: Tensor | None) -> list[str]:
    """Each figure's fingerprint as text: of its image where that could be read, else of its words, else empty."""
    rows = block[:, :HASH_BYTES].numpy() if block is not None else np.zeros((len(figures), 1))
    hashes = (row.tobytes() if row.any() else _of_words(figure) for figure, row in zip(figures, rows, strict=True))
    return [f"fp{content.hex()}" if content else "" for content in hashes]  # letters first: no number to a spreadsheet


def shared_by_copies(prints: Sequence[str], block: Tensor | None) -> list[str]:
    """The fingerprints, changed so that all copies of a picture have the same one. The rows' order does not matter."""
    if block is None:
        return list(prints)
    rows = {print_: row for print_, _, row in sorted(zip(prints, block.amax(1).bool().tolist(), count(), strict=False))}
    distinct = list(rows)
    originals = find_originals(block[list(rows.values()), HASH_BYTES:].view(-1, SIDE, SIDE))
    shared = {print_: distinct[original] for print_, original in zip(distinct, originals.tolist(), strict=True)}
    return [shared[print_] for print_ in prints]


def _of_words(figure: Figure) -> bytes:
    words = figure.caption or figure.fulltext or (figure.fulltext_file and figure.fulltext_file.name)
    return hashlib.sha256(" ".join(words.split()).encode(errors="replace")).digest()[:HASH_BYTES] if words else b""
