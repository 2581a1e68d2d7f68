"""One way to get a saved model's answers, on this machine or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from figcls.data.figure import Figure
from figcls.engine import engine
from figcls.engine.predictor import load
from figcls.engine.remote import RemotePredictor
from figcls.models.predictions import Predictions
from figcls.runtime.cluster import Cluster
from figcls.runtime.console import Advance
from figcls.runtime.workers import batched

CHUNKS_AT_ONCE = 8
"""Of figures that are not a list already, so many chunks are in memory."""


@dataclass
class Answerer:
    classes: list[str]
    flags: list[str]
    stream: Callable[[Iterable[Figure], Advance], Iterator[Predictions]]
    """Gives the predictions for consecutive chunks of any number of figures."""
    embed_figures: Callable[[Sequence[Figure]], np.ndarray]


def answerer(folder: Path, device: str, cache: bool, cluster: Cluster | None, journal: Path | None) -> Answerer:
    """An interrupted job carries on by the feature `cache` on one machine, and by the file `journal` on a cluster."""
    if cluster:
        remote = RemotePredictor(cluster, folder, device, journal)
        return Answerer(remote.classes, remote.flags, remote.stream, remote.embed_figures)
    predictor = load(folder, device, cache)

    def stream(figures: Iterable[Figure], advance: Advance) -> Iterator[Predictions]:
        for some in [figures] if isinstance(figures, list) else batched(figures, CHUNKS_AT_ONCE * engine.CHUNK):
            yield from predictor.stream(some, advance)

    return Answerer(predictor.classes, predictor.model.flags, stream, predictor.embed_figures)
