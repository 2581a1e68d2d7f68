"""The first half of the engine: from some figures to a batch, with what is cached of them and the rest decoded."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from figcls.data.figure import Figure, read_texts
from figcls.data.images.views import View, open_views
from figcls.engine.cache import Cache
from figcls.engine.image_hashes import image_hashes, read_hashed
from figcls.errors import ImageError
from figcls.runtime.hashing import hash_bytes
from figcls.runtime.threads import in_threads


class Need(NamedTuple):
    """What one extractor takes, and where its rows are cached."""

    reads: str
    view: View
    table: str | None


class Inputs(NamedTuple):
    """One call's worth of distinct images or texts, for the extractors `names`."""

    names: list[str]
    hashes: list[str]
    data: Tensor | list[str]
    """Images are uint8 (B, H, W, 3)."""


@dataclass
class Batch:
    """Some figures, ready for the extractors."""

    rows: Sequence[int]
    """Their places among all the figures."""
    figures: Sequence[Figure]
    errors: dict[str, list[str | None]] = field(default_factory=dict)
    """For `image`, `caption` and `fulltext`: why that of each figure cannot be read, if so."""
    hashes: dict[str, list[str | None]] = field(default_factory=dict)
    """Likewise the hash of its content."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    cached: dict[str, dict[str, bytes]] = field(default_factory=dict)
    """For each extractor, the rows that the cache has, by hash."""
    missing: list[Inputs] = field(default_factory=list)

    def pin_memory(self) -> "Batch":
        """A `DataLoader` calls this, so that the images reach a GPU sooner."""
        self.missing = [i._replace(data=i.data.pin_memory()) if isinstance(i.data, Tensor) else i for i in self.missing]
        return self


def load_batch(
    rows: Sequence[int], figures: Sequence[Figure], needs: Mapping[str, Need], cache: Cache, size: int, threads: int
) -> Batch:
    """The `rows` of `figures`, with inputs of at most `size` for what is not cached. Each image is decoded once."""
    batch = Batch(rows, [figures[row] for row in rows])
    for reads in {need.reads for need in needs.values()}:
        if reads == "image":
            batch.hashes[reads], batch.errors[reads] = image_hashes(batch.figures, cache)
        else:
            batch.texts[reads], batch.errors[reads] = read_texts(batch.figures, reads)
    wanted: dict[str, list[str]] = {}
    for name, (reads, _, table) in needs.items():
        if reads == "image" or table:  # other texts go to their extractor as they are
            hashes = batch.hashes.setdefault(reads, [*map(hash_bytes, batch.texts.get(reads, ()))])
            distinct = list(dict.fromkeys(filter(None, hashes)))
            batch.cached[name] = cache.get(table, distinct)
            wanted[name] = [hashed for hashed in distinct if hashed not in batch.cached[name]]

    images = _decode(batch, {name: own for name, own in wanted.items() if needs[name].reads == "image"}, needs, threads)
    sharing = defaultdict(list)
    for name, own in wanted.items():
        reads, view, _ = needs[name]
        sharing[reads, view, tuple(hashed for hashed in own if reads != "image" or hashed in images)].append(name)
    for (reads, view, distinct_hashes), names in sharing.items():
        texts = dict(zip(batch.hashes[reads], batch.texts.get(reads, ()), strict=False))
        step = 1 if reads == "image" and view.size is None else size  # figures of their own size cannot be stacked
        for start in range(0, len(distinct_hashes), step):
            some = list(distinct_hashes[start : start + step])
            data = [texts[h] for h in some] if texts else torch.stack([images[h][view].permute(1, 2, 0) for h in some])
            batch.missing.append(Inputs(names, some, data))
    return batch


def _decode(
    batch: Batch, wanted: Mapping[str, list[str]], needs: Mapping[str, Need], threads: int
) -> dict[str, dict[View, Tensor]]:
    """The views of each image that some extractor wants. Failures go into the batch's errors."""
    views = defaultdict(set)
    for name, hashes in wanted.items():
        for hashed in hashes:
            views[hashed].add(needs[name].view)
    sources: dict[Any, Any] = dict(zip(batch.hashes.get("image", ()), (f.image for f in batch.figures), strict=False))

    def decode(hashed: str) -> dict[View, Tensor] | ImageError:
        source = sources[hashed]
        try:
            return open_views(source, views[hashed], read_hashed(source, hashed) if isinstance(source, Path) else None)
        except ImageError as error:
            return error

    results = in_threads(decode, views, threads) if min(threads, len(views)) > 1 else map(decode, views)
    decoded = dict(zip(views, results, strict=True))
    for row, own in enumerate(batch.hashes.get("image", ())):
        if own and isinstance(error := decoded.get(own), ImageError):  # each copy fails under its own name
            batch.errors["image"][row] = str(error).replace(str(sources[own]), str(batch.figures[row].image))
    return {hashed: result for hashed, result in decoded.items() if not isinstance(result, ImageError)}
