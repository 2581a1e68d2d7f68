"""A model that runs on the workers of a cluster, each of which loads it once."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from figcls.data.figure import Figure
from figcls.engine import engine
from figcls.engine.figure_files import files_of
from figcls.engine.predictor import Predictor, load
from figcls.models.predictions import Predictions
from figcls.runtime.cluster import Cluster
from figcls.runtime.console import Advance
from figcls.runtime.cores import take_cores
from figcls.runtime.hashing import hash_file
from figcls.runtime.journal import Journal, Watched
from figcls.runtime.runs import PRETRAINED, SHIPPED
from figcls.runtime.workers import allowance, batched

Sent = tuple[str, str | None, str | None, str | None, str | None, str]
"""All that a model reads of a figure: its id, image, caption, full text, that text's file, and its row's error."""

_LOADING = threading.Lock()


class Choice(NamedTuple):
    """Which model, and where."""

    name: str
    content: str
    """A hash, which tells it from a model that had the same name."""
    device: str


class RemotePredictor:
    """Answers as a `Predictor` does, for figures that are files. Finished answers are kept in the file `journal`.

    The workers keep no features, since a figure would seldom come to the same one again.
    """

    def __init__(self, cluster: Cluster, folder: Path, device: str, journal: Path | None) -> None:
        name = PRETRAINED if folder == SHIPPED else str(folder.resolve())
        self._cluster, self._journal = cluster, journal
        self._choice = Choice(name, hash_file(folder / "model.json"), device)
        cluster.require([] if folder == SHIPPED else [Path(name)], with_torch=True)
        model = load(folder, "cpu").model  # so that it is checked here, and no worker has to download its networks
        self.classes, self.flags = model.classes, model.flags

    def stream(self, figures: Iterable[Figure], advance: Advance) -> Iterator[Predictions]:
        """Predictions for the same chunks as on one machine, so that the arithmetic is the same too."""
        chunks = ((chunk, list(map(_sent, chunk))) for chunk in batched(figures, engine.CHUNK))
        context = version("figcls"), self._choice
        with closing(Journal(self._cluster, self._journal, context)) as journal:
            for chunk, found in journal.map(partial(_answer, self._choice), chunks):
                tensors = {name: torch.tensor(found[name]) for name in ("probabilities", *self.flags)}
                advance(len(chunk))
                yield Predictions(chunk, self.classes, errors=found["errors"], **tensors)

    def embed_figures(self, figures: Sequence[Figure]) -> np.ndarray:
        chunks = enumerate(batched(map(_sent, figures), engine.CHUNK))
        parts = dict(self._cluster.map(partial(_embed, self._choice), chunks))
        matrix = np.full((len(figures), max(part.shape[1] for part in parts.values())), np.nan, np.float32)
        for number, part in parts.items():  # a part has no columns if none of its figures could be read
            matrix[number * engine.CHUNK :][: len(part), : part.shape[1]] = part
        return matrix


def _sent(figure: Figure) -> Sent:
    image, file = (path and str(path) for path in (figure.image, figure.fulltext_file))
    error = figure.columns.get("error", "")
    return figure.id, image or None, figure.text("caption"), figure.fulltext, file or None, error


def _received(sent: Sent) -> Figure:
    name, image, caption, fulltext, file, error = sent
    paths = [Path(path) if path else None for path in (image, file)]
    return Figure(name, paths[0], None, caption, fulltext, paths[1], columns={"error": error})


def _answer(choice: Choice, chunk: list[Sent], watched: Watched) -> dict[str, Any]:
    figures = list(map(_received, chunk))
    for file in (file for figure in figures for file in files_of(figure)):
        watched.add(file)
    predictor = _predictor(choice)
    found = Predictions.join(list(predictor.stream(figures)))
    tensors = {name: getattr(found, name).tolist() for name in ("probabilities", *predictor.model.flags)}
    return tensors | {"errors": found.errors}


def _embed(choice: Choice, numbered: tuple[int, list[Sent]]) -> tuple[int, np.ndarray]:
    return numbered[0], _predictor(choice).embed_figures(list(map(_received, numbered[1])))


def _predictor(choice: Choice) -> Predictor:
    with _LOADING:
        return _loaded(choice)


@lru_cache(maxsize=1)
def _loaded(choice: Choice) -> Predictor:
    take_cores(allowance.tasks)  # a network is set up for the cores that it finds, and all the tasks will share it
    try:
        return load(choice.name, choice.device, cache=False)
    finally:
        take_cores(1)
