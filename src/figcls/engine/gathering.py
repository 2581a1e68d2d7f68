"""Put the features of many batches together, each figure's in its own row, in whatever order they come."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from figcls.features.feature_set import Blocks
from figcls.runtime.sparse import stack_rows, take_rows


@dataclass
class Extracted:
    """Blocks on the CPU, with a zero row for each figure that has an error. Those of images lack if none was read."""

    blocks: Blocks
    errors: list[str | None]


class Gathering:
    """The blocks of `count` figures so far."""

    def __init__(self, count: int) -> None:
        self.errors: list[str | None] = [None] * count
        self.dense: Blocks = {}
        self.sparse: dict[str, list[Tensor]] = defaultdict(list)
        self.order: list[int] = []

    def add(self, rows: Sequence[int], part: Extracted) -> None:
        self.order += rows
        for row, error in zip(rows, part.errors, strict=True):
            self.errors[row] = error
        for name, block in part.blocks.items():
            if block.is_sparse:
                self.sparse[name].append(block)
                continue
            if name not in self.dense:
                self.dense[name] = block.new_zeros(len(self.errors), block.shape[1])
            self.dense[name].numpy()[list(rows)] = block.numpy()

    def result(self) -> Extracted:
        places, order = torch.tensor(self.order).sort()
        assert torch.equal(places, torch.arange(len(self.errors))), "some figures came twice, or not at all"
        sparse = {name: take_rows(stack_rows(parts), order) for name, parts in self.sparse.items()}
        return Extracted(self.dense | sparse, self.errors)
