"""Put off building the shipped model's networks, which takes seconds and is needless once they are converted."""

import json
import threading
from typing import Any

import torch
from torch import Tensor

from figcls.data.images.views import View
from figcls.engine.cache import Cache
from figcls.engine.cache_keys import code_hash, identify
from figcls.features.base import Extractor
from figcls.features.networks import pinned
from figcls.features.networks.base import Network
from figcls.registry import Spec, extractors
from figcls.runtime.hashing import hash_json
from figcls.runtime.state import Uninitialised


class Deferred(Extractor):
    """Stands in for a published network, by a `note` of what it was like when it was last built."""

    def __init__(self, spec: Spec, note: dict[str, Any]) -> None:
        super().__init__()
        self.spec, self.note, self.precision, self.view = dict(spec), note, spec["precision"], View(**note["view"])
        self.identity = note["identity"]
        self._lock, self._built = threading.Lock(), list[Network]()

    def parts(self) -> dict[str, slice]:
        return {name: slice(*ends) for name, ends in self.note["parts"].items()}

    def built(self) -> Network:
        with self._lock, Uninitialised(), torch.autocast("cpu", enabled=False):
            if not self._built:
                self._built.append(extractors.build(self.spec | {"precision": self.precision}).eval())
        return self._built[0]

    def forward(self, images: Tensor) -> Tensor:
        return self.built()(images)


def build_or_defer(spec: Spec) -> Extractor:
    """For a model that will only be run, on a CPU."""
    if not spec.get("pretrained") or spec.get("name") not in pinned.SOURCES:
        return extractors.build(spec)
    cache, file = Cache(), pinned.weights_file(spec["name"]).stat()
    table = "note-" + hash_json([spec, code_hash(extractors.lookup(spec["kind"])), file.st_size, file.st_mtime_ns], 32)
    if found := cache.get(table, ["note"]):
        return Deferred(spec, json.loads(found["note"]))
    network = extractors.build(spec)
    parts = {name: [part.start, part.stop] for name, part in network.parts().items()}
    note = {"view": vars(network.view), "parts": parts, "identity": identify(network)}
    cache.put(table, {"note": json.dumps(note).encode()})
    return network
