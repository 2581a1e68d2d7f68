"""Let extractors learn from the training figures, without labels: vocabularies and the codebook."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from figcls.data.figure import Figure
from figcls.data.views import View, open_views
from figcls.errors import FigclsError
from figcls.features.digests import digest_of
from figcls.features.extraction import FeatureSet, read_texts
from figcls.features.identity import identity
from figcls.files import atomic_file, cache_folder
from figcls.state import load_fitted


def prepare(features: FeatureSet, name: str, figures: Sequence[Figure], fingerprints: Sequence[str]) -> None:
    """Prepare one extractor. What it learns from images is cached, and depends on neither their names nor order."""
    extractor, view = features.extractors[name], features.view(name)
    if extractor.reads != "image":
        extractor.prepare(read_texts(figures, extractor.reads, [None] * len(figures)))
        return
    distinct = dict(sorted(zip(fingerprints, figures, strict=True), key=lambda pair: pair[0]))
    key = identity(extractor, view, features.device)
    path = cache_folder() / "prepared" / f"{key}-{digest_of(''.join(distinct).encode())}.safetensors"
    if key and path.exists():
        load_fitted(extractor, load_file(path))
        return
    extractor.prepare(_Images(list(distinct.values()), view))
    if key:
        with atomic_file(path) as temporary:
            temporary.write_bytes(save({key: tensor.contiguous() for key, tensor in extractor.state_dict().items()}))


def reuse(features: FeatureSet, name: str, model: Path) -> None:
    """Take what an extractor would learn, such as the codebook, from the model folder of another run."""
    extractor, saved = features.extractors[name], json.loads((model / "model.json").read_bytes())["features"]
    if saved["blocks"].get(name, {}).get("extractor") != extractor.saved_spec():
        raise FigclsError(f"{model} has no {name} block with this run's settings, so its codebook cannot be reused.")
    prefix = f"features.{name}_extractor."
    state = load_file(model / "weights.safetensors")
    load_fitted(extractor, {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)})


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
