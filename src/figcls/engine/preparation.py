"""Let extractors learn from the training figures, without labels: vocabularies and the codebook."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch

from figcls.data.figure import Figure, read_texts
from figcls.data.images.views import View, open_views
from figcls.engine.cache import Cache
from figcls.engine.cache_keys import cache_key, identify
from figcls.errors import FigclsError
from figcls.features.feature_set import FeatureSet
from figcls.models import storage
from figcls.runtime.hashing import hash_bytes
from figcls.runtime.state import load_fitted


def prepare(features: FeatureSet, name: str, figures: Sequence[Figure], prints: Sequence[str], cache: Cache) -> None:
    """Prepare one extractor. What it learns from images is cached by the figures' fingerprints, in any order."""
    extractor = features.extractors[name]
    if extractor.reads != "image":
        extractor.prepare(read_texts(figures, extractor.reads)[0])
        return
    view = extractor.view or features.working_view
    distinct = dict(sorted(zip(prints, figures, strict=True), key=lambda pair: pair[0]))
    table, key = cache_key(identify(extractor), extractor, view, features.device.type), hash_bytes("".join(distinct))
    if saved := cache.get(table, [key]):
        load_fitted(extractor, safetensors.torch.load(saved[key]))
        return
    extractor.prepare(_Images(list(distinct.values()), view))
    state = {name: tensor.contiguous() for name, tensor in extractor.state_dict().items()}
    cache.put(table, {key: safetensors.torch.save(state)})


def reuse(features: FeatureSet, name: str, run: Path) -> None:
    """Take what an extractor would learn, such as the codebook, from another run."""
    extractor, theirs = features.extractors[name], storage.load(run).features.extractors.get(name)
    if theirs is None or theirs.saved_spec() != extractor.saved_spec():
        raise FigclsError(f"{run} has no {name} block with this run's settings, so its codebook cannot be reused.")
    load_fitted(extractor, theirs.state_dict())


class _Images(Sequence):
    """Figures that are decoded as they are indexed."""

    def __init__(self, figures: Sequence[Figure], view: View) -> None:
        self.figures, self.view = figures, view

    def __len__(self) -> int:
        return len(self.figures)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Images(self.figures[index], self.view)
        return open_views(self.figures[index].image, [self.view])[self.view]
