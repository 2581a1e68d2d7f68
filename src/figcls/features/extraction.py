"""From figures to named blocks of features, through the cache."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import torch
from torch import Tensor, nn

from figcls.console import Advance, unseen
from figcls.data.figure import Figure
from figcls.data.views import View
from figcls.errors import FigclsError
from figcls.features.base import Extractor
from figcls.features.cache import RowCache
from figcls.features.identity import identity
from figcls.features.rows import Runner, image_rows, text_rows
from figcls.features.workers import Job, Result, compute
from figcls.registry import Spec, build
from figcls.sparse import take_rows

Blocks = dict[str, Tensor]
"""Matrices with one row a figure, by name. Those of words are sparse."""

CHUNK = {"cpu": 1024, "cuda": 32768}
"""Figures that `stream` takes at a time, which keeps memory flat. Each chunk starts a GPU's decoding processes anew."""


@dataclass
class Extracted:
    """Blocks on the CPU, with a zero row for each figure that has an error."""

    blocks: Blocks
    errors: list[str | None]


def take(blocks: Blocks, rows: Tensor) -> Blocks:
    """Some rows of every block, by index."""
    return {name: take_rows(block, rows.to(block.device)) for name, block in blocks.items()}


def needs_preparing(extractor: Extractor) -> bool:
    return type(extractor).prepare is not Extractor.prepare


class FeatureSet(nn.Module):
    """The extractors of one model.

    `blocks` gives each block its `extractor` spec and, optionally, the `part` of that extractor's output that it is.
    Blocks with equal specs share one extractor, named after the first of them. `view` is the `View` of the
    extractors that have none of their own.
    """

    def __init__(self, blocks: Mapping[str, Spec], view: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.working_view = View(**view) if view else View(None)
        self.extractors: dict[str, Extractor] = {}
        self.sources: dict[str, tuple[str, str | None]] = {}
        self._identities: dict[str, tuple[object, str | None, list[Tensor]]] = {}
        self.register_buffer("anchor", torch.empty(0), persistent=False)
        self.add(blocks)

    @property
    def device(self) -> torch.device:
        return self.get_buffer("anchor").device

    @property
    def reads_images(self) -> bool:
        return any(extractor.reads == "image" for extractor in self.extractors.values())

    def add(self, blocks: Mapping[str, Spec]) -> None:
        owners: dict[str, str] = {}
        for name, block in blocks.items():
            owner = owners.setdefault(json.dumps(block["extractor"], sort_keys=True), name)
            if owner == name:
                self.extractors[name] = build(block["extractor"])
                self.add_module(f"{name}_extractor", self.extractors[name])
            self.sources[name] = owner, block.get("part")
            parts = self.extractors[owner].parts()
            if block.get("part") not in (None, *parts):
                raise FigclsError(
                    f"The block {name} has no part {block['part']!r}. It has: {', '.join(parts) or 'none'}."
                )
        self.eval()

    def remove(self, name: str) -> None:
        """Drop an extractor and its blocks, if it is there."""
        if self.extractors.pop(name, None) is not None:
            delattr(self, f"{name}_extractor")
            self.sources = {block: source for block, source in self.sources.items() if source[0] != name}

    def saved_spec(self) -> dict[str, Any]:
        blocks = {
            name: {"extractor": self.extractors[owner].saved_spec(), "part": part}
            for name, (owner, part) in self.sources.items()
        }
        return {"blocks": blocks, "view": asdict(self.working_view)}

    def view(self, name: str) -> View:
        return self.extractors[name].view or self.working_view

    def caches(self, names: Collection[str] | None = None) -> dict[str, RowCache]:
        """The caches of these extractors, for their weights as they are now. Word counts are too cheap to cache."""
        return {
            name: self._cache(name)
            for name, extractor in self.extractors.items()
            if (extractor.reads == "image" or not needs_preparing(extractor)) and (names is None or name in names)
        }

    def _cache(self, name: str) -> RowCache:
        """Hashing a network takes longer than running it once, so it is repeated only when a tensor has changed."""
        extractor = self.extractors[name]
        tensors = list(extractor.state_dict().values())  # kept below, so that no new tensor can take their address
        state = self.device, [(tensor.data_ptr(), tensor._version) for tensor in tensors]
        if self._identities.get(name, (None,))[0] != state:
            self._identities[name] = state, identity(extractor, self.view(name), self.device), tensors
        return RowCache(self._identities[name][1], extractor.row_type)

    def compute(self, jobs: list[Job]) -> Iterator[Result]:
        return compute(jobs, {name: (part, self.view(name)) for name, part in self.extractors.items()}, self.device)

    def extract(
        self,
        figures: Sequence[Figure],
        names: Collection[str] | None = None,
        advance: Advance = unseen,
        runner: Runner | None = None,
    ) -> Extracted:
        """The blocks of the extractors `names` (all by default).

        `advance` counts the figures that are done, and `runner` takes the place of `compute`.
        """
        errors: list[str | None] = [None] * len(figures)
        caches = self.caches(names)
        of_images = {name: cache for name, cache in caches.items() if self.extractors[name].reads == "image"}
        raw = image_rows(figures, of_images, runner or self.compute, errors, advance) if of_images else {}
        for name, extractor in self.extractors.items():
            if extractor.reads != "image" and (names is None or name in names):
                texts = read_texts(figures, extractor.reads, errors)
                cache = caches.get(name)
                raw[name] = text_rows(extractor, texts, cache, self.device) if cache else extractor(texts).cpu()
        if not of_images:
            advance(len(figures))
        blocks = {
            name: raw[owner][:, self.extractors[owner].parts()[part]] if part else raw[owner]
            for name, (owner, part) in self.sources.items()
            if owner in raw
        }
        return Extracted(blocks, errors)

    def stream(
        self, figures: Sequence[Figure], advance: Advance = unseen
    ) -> Iterator[tuple[Sequence[Figure], Extracted]]:
        """Consecutive chunks of the figures, each with its blocks."""
        size = CHUNK[self.device.type]
        for start in range(0, len(figures), size):
            chunk = figures[start : start + size]
            yield chunk, self.extract(chunk, advance=advance)


def read_texts(figures: Sequence[Figure], field: Any, errors: list[str | None]) -> list[str]:
    """Each figure's caption or full text. One that cannot be read is empty, and its cause goes in `errors`."""
    texts = []
    for index, figure in enumerate(figures):
        try:
            texts.append(figure.text(field))
        except FigclsError as error:
            texts.append("")
            errors[index] = errors[index] or str(error)
    return texts
