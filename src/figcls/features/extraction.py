"""From figures to named blocks of features, through the cache."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from figcls.console import progress
from figcls.data.figure import Figure
from figcls.data.images import open_image
from figcls.data.views import View
from figcls.errors import FigclsError, ImageError
from figcls.features.base import Extractor
from figcls.features.cache import RowCache
from figcls.features.identity import identity
from figcls.features.threads import side_by_side
from figcls.features.workers import Job, Result, compute, digest_of, read_file
from figcls.registry import Spec, build

Blocks = dict[str, Tensor]
"""Matrices with one row a figure, by name. Those of words are sparse."""

TEXTS_A_BATCH = 16

Runner = Callable[[list[Job]], Iterator[Result]]


@dataclass
class Extracted:
    """Blocks on the CPU, with a zero row for each figure that has an error."""

    blocks: Blocks
    errors: list[str | None]


def take(blocks: Blocks, rows: Tensor) -> Blocks:
    """Some rows of every block, by index."""
    return {name: block.index_select(0, rows.to(block.device)) for name, block in blocks.items()}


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
        self.register_buffer("anchor", torch.empty(0), persistent=False)
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.get_buffer("anchor").device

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
        return RowCache(self._identities[name][1])

    def compute(self, jobs: list[Job]) -> Iterator[Result]:
        return compute(jobs, {name: (part, self.view(name)) for name, part in self.extractors.items()}, self.device)

    def extract(
        self,
        figures: Sequence[Figure],
        names: Collection[str] | None = None,
        runner: Runner | None = None,
    ) -> Extracted:
        """The blocks of the extractors `names` (all by default). `runner` computes what the caches lack."""
        errors: list[str | None] = [None] * len(figures)
        caches = self.caches(names)
        of_images = {name: cache for name, cache in caches.items() if self.extractors[name].reads == "image"}
        raw = _image_rows(figures, of_images, runner or self.compute, errors) if of_images else {}
        for name, extractor in self.extractors.items():
            if extractor.reads != "image" and (names is None or name in names):
                texts = read_texts(figures, extractor.reads, errors)
                raw[name] = _text_rows(extractor, texts, caches[name]) if name in caches else extractor(texts).cpu()
        blocks = {
            name: raw[owner][:, self.extractors[owner].parts()[part]] if part else raw[owner]
            for name, (owner, part) in self.sources.items()
            if owner in raw
        }
        return Extracted(blocks, errors)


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


def _text_rows(extractor: Extractor, texts: list[str], cache: RowCache) -> Tensor:
    digests = {text: digest_of(text.encode(errors="replace")) for text in dict.fromkeys(texts)}
    rows = dict(cache.get(digests.values()))
    missing = [text for text, digest in digests.items() if digest not in rows]
    batches = [missing[start : start + TEXTS_A_BATCH] for start in range(0, len(missing), TEXTS_A_BATCH)]
    with progress("Reading texts", len(missing)) as advance:
        for batch, result in zip(batches, side_by_side(extractor, batches), strict=True):
            new = dict(
                zip(map(digests.__getitem__, batch), result.detach().cpu().to_dense().float().numpy(), strict=True)
            )
            cache.put(new)
            rows |= new
            advance(len(batch))
    return torch.from_numpy(np.stack([rows[digests[text]] for text in texts]))


def _image_rows(
    figures: Sequence[Figure], caches: dict[str, RowCache], runner: Runner, errors: list[str | None]
) -> Blocks:
    places: dict[str, list[int]] = defaultdict(list)
    for index, figure in enumerate(figures):
        try:
            places[_digest(figure)].append(index)
        except ImageError as error:
            errors[index] = str(error)

    matrices: dict[str, np.ndarray] = {}

    def fill(name: str, digest: str, row: np.ndarray) -> None:
        if name not in matrices:
            matrices[name] = np.zeros((len(figures), len(row)), np.float32)
        matrices[name][places[digest]] = row

    wanted = {digest: list(caches) for digest in places}
    for name, cache in caches.items():
        for digest, row in cache.get(places):
            fill(name, digest, row)
            wanted[digest].remove(name)
    sources = {digest: cast(Path | Image.Image, figures[indices[0]].image) for digest, indices in places.items()}
    for result in runner([Job(digest, sources[digest], names) for digest, names in wanted.items() if names]):
        for name, rows in result.rows.items():
            caches[name].put(rows)
            for digest, row in rows.items():
                fill(name, digest, row)
        for digest, cause in result.errors.items():
            for index in places[digest]:  # copies of a bad file fail alike, each under its own name
                errors[index] = cause.replace(str(sources[digest]), str(figures[index].image))
    return {name: torch.from_numpy(matrix) for name, matrix in matrices.items()}


def _digest(figure: Figure) -> str:
    if figure.image is None:
        raise ImageError(figure.columns.get("error") or f"{figure.id}: no image is given")
    if isinstance(figure.image, Path):
        return digest_of(read_file(figure.image))
    pixels = open_image(figure.image)
    return digest_of(f"{pixels.size}".encode() + pixels.tobytes())
