"""From figures to named blocks of features."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from figcls.data.figure import Figure
from figcls.engine import schedule
from figcls.engine.backends import choose_backend
from figcls.engine.batch_size import Halving
from figcls.engine.batches import Batch, Inputs, Need, load_batch
from figcls.engine.cache import Cache
from figcls.engine.cache_keys import cache_key, identify
from figcls.engine.gathering import Extracted, Gathering
from figcls.features.feature_set import FeatureSet
from figcls.features.fingerprint import NAME as FINGERPRINT
from figcls.registry import extractors
from figcls.runtime.console import Advance, no_progress
from figcls.runtime.cores import side_by_side, threads_for

CHUNK = 1024
"""Figures that `stream` gives at a time: enough for a classifier to work efficiently, and few for the memory."""


class Engine:
    """Runs the extractors `names` of a feature set (all by default), with the weights and device that they have now.

    `batches` reads figures, and `run` computes one batch. `extract` and `stream` do both. With `fingerprints` there is
    also a block of that name, for which alone an unreadable image is no error. With `float32`, networks
    compute in that whatever their precision. Threads may share an engine.
    """

    def __init__(
        self,
        features: FeatureSet,
        cache: Cache | None = None,
        names: Collection[str] | None = None,
        fingerprints: bool = False,
        float32: bool = False,
    ) -> None:
        self.features, self.cache, self.device = features, cache or Cache(), features.device
        self.extractors = {name: own for name, own in features.extractors.items() if names is None or name in names}
        self.required = {extractor.reads for extractor in features.extractors.values()}
        self.halving = Halving()
        if float32:
            self.extractors = {name: _in_float32(extractor) for name, extractor in self.extractors.items()}
        if fingerprints:
            self.extractors[FINGERPRINT] = extractors.build({"kind": "fingerprint"})
        self.calls, self.needs = {}, {}
        for name, extractor in self.extractors.items():
            view = extractor.view or features.working_view
            # Counting words is quicker than looking the counts up.
            identity = identify(extractor) if extractor.reads == "image" or not extractor.learns() else None
            self.calls[name], arithmetic = choose_backend(extractor, self.device, identity)
            table = cache_key(identity, extractor, view, arithmetic) if self.cache.folder else None
            self.needs[name] = Need(extractor.reads, view, table)

    def batches(self, figures: Sequence[Figure], rank: int = 0, ranks: int = 1) -> schedule.Batches:
        """The figures in order or, of several `ranks`, one's share of them."""
        sizes = schedule.choose_sizes(self.device, self.needs.values())
        load = partial(load_batch, figures=figures, needs=self.needs, cache=self.cache, size=sizes.inputs)
        # A Pillow image may hold a file open, which processes cannot share.
        forks = self.device.type in schedule.FED_BY_PROCESSES and all(isinstance(f.image, Path | None) for f in figures)
        processes = schedule.count_processes(sizes.nbytes) if forks and sizes.nbytes else 0
        return schedule.Batches(load, schedule.share_out(len(figures), sizes.figures, rank, ranks), processes)

    def run(self, batch: Batch) -> Extracted:
        """Compute and cache what the batch lacks, and give its blocks."""
        new: dict[str, dict[str, bytes]] = {name: {} for name in self.extractors}
        for pieces in side_by_side(self._compute_all, batch.missing, threads_for(self.device)):
            for name, rows in (item for computed in pieces for item in computed.items()):
                new[name] |= rows
        outputs = {}
        for name, need in self.needs.items():
            self.cache.put(need.table, new[name])
            if name not in batch.cached:
                if batch.figures:
                    outputs[name] = self._call(name, batch.texts[need.reads]).cpu()
            elif rows := batch.cached[name] | new[name]:
                blank = bytes(len(next(iter(rows.values()))))
                data = bytearray().join(rows.get(hashed or "", blank) for hashed in batch.hashes[need.reads])
                matrix = np.frombuffer(data, self.extractors[name].row_type).reshape(len(batch.figures), -1)
                outputs[name] = torch.from_numpy(matrix)
        causes = [
            batch.errors[reads] for reads in ("image", "fulltext") if reads in self.required & batch.errors.keys()
        ]
        errors = [next(filter(None, own), None) for _, *own in zip(batch.figures, *causes, strict=True)]
        extra = {FINGERPRINT: outputs[FINGERPRINT]} if FINGERPRINT in outputs else {}
        return Extracted(self.features.blocks(outputs) | extra, errors)

    def stream(
        self, figures: Sequence[Figure], advance: Advance = no_progress, chunk: int | None = None
    ) -> Iterator[tuple[Sequence[Figure], Extracted]]:
        """Consecutive chunks of the figures, each with its blocks. `advance` counts the figures that are done."""
        batches, start = self.batches(figures), 0
        size = len(batches.shares[0]) if batches.shares else 1
        size *= max(1, -(-(chunk or CHUNK) // size))  # whole batches
        for batch in batches:
            if batch.rows[0] == start:
                gathering = Gathering(min(size, len(figures) - start))
            gathering.add([row - start for row in batch.rows], self.run(batch))
            advance(len(batch.rows))
            if len(gathering.order) == len(gathering.errors):
                yield figures[start : start + size], gathering.result()
                start += size

    def extract(self, figures: Sequence[Figure], advance: Advance = no_progress) -> Extracted:
        """The blocks of all the figures at once."""
        parts = [part for _, part in self.stream(figures, advance, len(figures))]
        return parts[0] if parts else Extracted({}, [])

    @torch.no_grad()
    def _call(self, name: str, data: Tensor | list[str]) -> Tensor:
        # Each extractor gets a copy, which it may change.
        return self.calls[name](data.clone(memory_format=torch.contiguous_format) if isinstance(data, Tensor) else data)

    def _compute_all(self, inputs: Inputs) -> list[dict[str, dict[str, bytes]]]:
        return self.halving.run(partial(self._compute, inputs), len(inputs.hashes))

    def _compute(self, inputs: Inputs, piece: slice) -> dict[str, dict[str, bytes]]:
        names, hashes, data = inputs.names, inputs.hashes[piece], inputs.data[piece]
        data = data.to(self.device).permute(0, 3, 1, 2) if isinstance(data, Tensor) else data
        outputs = {name: self._call(name, data) for name in names}  # all the work is queued before any is waited for
        computed = {}
        for name, output in outputs.items():
            matrix = output.to_dense().float().cpu().numpy().astype(self.extractors[name].row_type, copy=False)
            computed[name] = {hashed: row.tobytes() for hashed, row in zip(hashes, matrix, strict=True)}
        return computed


def _in_float32(network: Any) -> Any:
    """A twin, which shares the weights."""
    twin = copy(network)
    twin.precision = "float32"
    return twin
