"""What the writers share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import inf
from typing import Any

from figcls.curation.export.selection import Sample

SHARD = 10_000, 2**28
"""The rows and bytes at which a shard is full."""


@dataclass
class Layout:
    """What the data card needs to know of the written files."""

    files: dict[str, str]
    """The pattern of each split's files."""
    example: str
    """Python that opens them."""
    features: list[dict[str, Any]] | None = None
    """The columns' types for Hugging Face, where the files do not hold them. It would guess from the first rows."""


def pieces(samples: Iterable[Sample], rows: int, size: float = inf) -> Iterator[tuple[int, Iterator[Sample]]]:
    """Consecutive samples in numbered pieces, each of which ends when it has so many rows or bytes."""
    number = held_rows = held_size = 0

    def piece_of(sample: Sample) -> int:
        nonlocal number, held_rows, held_size
        if held_rows >= rows or held_size >= size:
            number, held_rows, held_size = number + 1, 0, 0
        held_rows, held_size = held_rows + 1, held_size + len(sample.picture)
        return number

    return groupby(samples, piece_of)
