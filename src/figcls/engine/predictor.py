"""A trained model with an engine to run it: what `figcls.load` gives."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from figcls.data.figure import Figure
from figcls.data.in_memory import as_figures
from figcls.engine.backends import close_call
from figcls.engine.cache import Cache
from figcls.engine.deferred import build_or_defer
from figcls.engine.engine import Engine
from figcls.engine.gathering import Extracted
from figcls.errors import FigclsError
from figcls.features.feature_set import Blocks, take
from figcls.models import storage
from figcls.models.model import Model
from figcls.models.predictions import Predictions
from figcls.runtime.console import Advance, no_progress
from figcls.runtime.devices import choose_device, exact_float32

if TYPE_CHECKING:
    import pandas

PIECE = 8192  # rows classified at a time, to bound memory

Texts = Sequence[str | None] | str | None


def load(path: str | Path, device: str | torch.device = "auto", cache: bool = True) -> "Predictor":
    """Open a trained model. This runs no code from its files, and a model of your own needs no network.

    Args:
        path: a run folder that `figcls train` wrote, or its `model/` folder. The word `pretrained` is the model of the
            30 ImageCLEF classes that comes with figcls, whose networks are downloaded on first use.
        device: `cpu`, `cuda` or `cuda:N`. `auto` takes a GPU where there is one.
        cache: whether features are kept on disk, so that a figure which is seen again is answered at once.

    Example:
        >>> figcls.load("runs/a", device="cpu").classes
        ['CT', 'gel']
    """
    device = choose_device(device)
    model = storage.load(path, build_or_defer) if device.type == "cpu" else storage.load(path).to(device)
    return Predictor(model, Cache(cache))


class Predictor:
    """Answers for figures. Several threads may use one at the same time."""

    def __init__(self, model: Model, cache: Cache | None = None, fingerprints: bool = False) -> None:
        sources, costly = model.features.sources, model.root.classifier.second_blocks
        first = {owner for block, (owner, _) in sources.items() if block not in costly}
        self.model, self.classes, self._cache, self._fingerprints = model, model.classes, cache, fingerprints
        self._first = first
        shares = {name: close_call(model.features.extractors[name], model.features.device) for name in first}
        self._close_calls = {name: share for name, share in shares.items() if share}

    @cached_property
    def engine(self) -> Engine:
        """For all figures. Each engine is made when it is first needed, since that means hashing its weights."""
        return Engine(self.model.features, self._cache, self._first, self._fingerprints)

    @cached_property
    def second(self) -> Engine:
        """For the figures of which a cascade is unsure."""
        return Engine(self.model.features, self._cache, self.model.features.extractors.keys() - self._first)

    @cached_property
    def exact(self) -> Engine:
        """For other close calls, which the rounding in a network might have decided."""
        return Engine(self.model.features, self._cache, self._close_calls, float32=True)

    def predict(self, images: Any = None, captions: Texts = None, fulltexts: Texts = None) -> "pandas.DataFrame":
        """Say which class each figure is, in a table like the one that `figcls predict` writes.

        An image that cannot be read raises nothing: its row has the cause in `error`.

        Args:
            images: one or many. Each is a path, a Pillow image, a file's bytes, a file open for reading, or an array
                or tensor of the shape (H, W), (H, W, C) or (C, H, W). One with four axes is many images. Floats from 0
                to 1 and whole numbers from 0 to 255 are taken as they are, and other ranges are stretched.
            captions: one for each image, or None where it has none. A model that reads only text needs no images.
            fulltexts: likewise, the text of each figure's article.

        Example:
            >>> model = figcls.load("runs/a")
            >>> model.predict(["ct.png", "gel.png"], captions=["Axial CT of the chest", None])["predicted"].tolist()
            ['CT', 'gel']
        """
        import pandas

        figures = as_figures(images, captions, fulltexts)
        rows = [row for part in self.stream(figures) for row in part.rows(folder=None)]
        return pandas.DataFrame(rows, columns=self.columns(figures)).astype({"confidence": float})

    def predict_proba(self, images: Any = None, captions: Texts = None, fulltexts: Texts = None) -> "pandas.DataFrame":
        """Give the calibrated probability of each class, in a column of its name. An unreadable figure's row is NaN.

        Args:
            images, captions, fulltexts: as for `predict`.

        Example:
            >>> probabilities = figcls.load("runs/a").predict_proba(["ct.png", "gel.png"])
            >>> (probabilities["CT"] > 0.5).tolist()
            [True, False]
        """
        import pandas

        parts = [part.probabilities for part in self.stream(as_figures(images, captions, fulltexts))]
        matrix = torch.cat([torch.zeros(0, len(self.classes)), *parts]).double()
        return pandas.DataFrame((matrix / matrix.sum(1, keepdim=True)).numpy(), columns=self.classes)

    def embed(self, images: Any = None, captions: Texts = None, fulltexts: Texts = None) -> np.ndarray:
        """Give an array (n, D) in which figures that are alike are near. An unreadable figure's row is NaN.

        For `auto` these are the network's last features, and for other models the columns that the head reads.

        Args:
            images, captions, fulltexts: as for `predict`.

        Example:
            >>> ct, again, gel = figcls.load("runs/a").embed(["ct.png", "ct.png", "gel.png"])
            >>> bool(abs(ct - again).sum() < abs(ct - gel).sum())
            True
        """
        return self.embed_figures(as_figures(images, captions, fulltexts))

    def embed_figures(self, figures: Sequence[Figure]) -> np.ndarray:
        parts, rows, start = [], [], 0
        for chunk, extracted in self.engine.stream(figures):
            if good := [row for row, error in enumerate(_errors(self.model, chunk, extracted)) if not error]:
                parts.append(self.model.embed(take(extracted.blocks, torch.tensor(good))).numpy())
            rows += [start + row for row in good]
            start += len(chunk)
        matrix = np.full((len(figures), parts[0].shape[1] if parts else 0), np.nan, np.float32)
        if parts:
            matrix[rows] = np.concatenate(parts)
        return matrix

    def columns(self, figures: Sequence[Figure], probabilities: bool = False) -> list[str]:
        return Predictions.columns(figures, self.model.flags, self.classes if probabilities else [])

    def stream(self, figures: Sequence[Figure], advance: Advance = no_progress) -> Iterator[Predictions]:
        """Predictions for consecutive chunks of the figures."""
        return (self.answer(*chunk) for chunk in self.engine.stream(figures, advance))

    @torch.no_grad()
    def answer(self, figures: Sequence[Figure], extracted: Extracted) -> Predictions:
        """Predictions from features that are already extracted. Where those leave doubt, more are."""
        model = self.model
        errors = list(_errors(model, figures, extracted))
        verdicts = {name: torch.zeros(len(figures), dtype=torch.bool) for name in ("unsure", *model.flags)}
        verdicts["probabilities"] = torch.zeros(len(figures), len(model.classes))

        def judge(rows: Tensor, blocks: Blocks) -> None:
            try:  # a model that was saved without a checksum may show its damage only here
                with exact_float32(model.features.device):
                    found = model.judge(blocks)
            except IndexError:
                found = {"probabilities": torch.empty(0)}
            if found["probabilities"].shape[1:] != (len(model.classes),) or not found["probabilities"].isfinite().all():
                raise FigclsError(
                    "The model is damaged: it gives no probability for each class. Copy or train it again."
                )
            for name, values in found.items():
                verdicts[name][rows] = values.cpu()

        good = torch.tensor([error is None for error in errors]).nonzero()[:, 0]
        for rows in good.split(PIECE) if len(good) else ():
            judge(rows, extracted.blocks if len(rows) == len(figures) else take(extracted.blocks, rows))

        def judge_again(rows: Tensor, engine: Engine) -> None:
            more = engine.extract([figures[row] for row in rows.tolist()])
            judge(rows, take(extracted.blocks, rows) | more.blocks)
            for row, error in zip(rows.tolist(), more.errors, strict=True):  # the file may have gone since
                errors[row] = error
                verdicts["probabilities"][row] *= not error

        unsure, best = verdicts["unsure"].clone(), verdicts["probabilities"].topk(min(2, len(model.classes))).values
        close = best[:, -1] > best[:, 0] * min(self._close_calls.values(), default=1)
        if unsure.any() and not model.root.classifier.second_blocks <= extracted.blocks.keys():
            judge_again(unsure.nonzero()[:, 0], self.second)
        if (close & ~unsure).any():
            judge_again((close & ~unsure).nonzero()[:, 0], self.exact)
        flags = {name: verdicts[name] for name in model.flags}
        return Predictions(figures, model.classes, verdicts["probabilities"], errors, **flags)


def _errors(model: Model, figures: Sequence[Figure], extracted: Extracted) -> list[str | None]:
    """If a model reads only text and knows no word of it, an answer would come from nothing."""
    if model.features.reads_images:
        return extracted.errors
    read = sum((block.abs().sum(1).to_dense() for block in extracted.blocks.values()), torch.zeros(len(figures)))
    return [
        error or (None if known else f"{figure.id}: no text that the model knows, and it reads nothing else")
        for figure, error, known in zip(figures, extracted.errors, read.tolist(), strict=True)
    ]
