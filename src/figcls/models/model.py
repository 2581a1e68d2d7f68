"""A trained model: extractors, a classifier and its calibration."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from PIL import Image
from torch import Tensor, nn

from figcls.console import Advance, unseen
from figcls.data.figure import Figure
from figcls.errors import FigclsError
from figcls.features.cores import side_by_side
from figcls.features.extraction import CHUNK, Blocks, Extracted, FeatureSet, take
from figcls.learners.calibration import Temperature
from figcls.models.classifier import Classifier
from figcls.models.novelty import Novelty
from figcls.models.predictions import Predictions
from figcls.registry import Spec, build

if TYPE_CHECKING:
    import pandas

PIECE = 8192  # rows classified at a time, to bound memory


class Model(nn.Module):
    """What `figcls.load` returns. `about` records the experiment and the label column it was trained on."""

    def __init__(
        self,
        classes: Sequence[str],
        features: FeatureSet,
        classifier: Spec,
        novelty: Spec | None,
        about: dict[str, Any],
    ) -> None:
        super().__init__()
        self.classes = list(classes)
        self.about = about
        self.specs = {"classifier": classifier, "novelty": novelty}
        self.features = features
        self.classifier: Classifier = build(classifier, classes=self.classes)
        self.calibration = Temperature()
        self.novelty: Novelty | None = Novelty(**novelty) if novelty else None

    def predict(
        self,
        images: Sequence[str | Path | Image.Image | None] | str | Path | Image.Image | None = None,
        captions: Sequence[str | None] | str | None = None,
        fulltexts: Sequence[str | None] | str | None = None,
    ) -> "pandas.DataFrame":
        """One row a figure, in order, as in the file that `figcls predict` writes.

        An image that cannot be read raises nothing: its row has the cause in `error`.
        """
        import pandas

        figures = _as_figures(images, captions, fulltexts)
        rows = [row for part in self.stream(figures) for row in part.rows(folder=None)]
        return pandas.DataFrame(rows, columns=self.columns(figures)).astype({"confidence": float})

    def columns(self, figures: Sequence[Figure]) -> list[str]:
        return Predictions.columns(figures, unfamiliar=self.novelty is not None)

    def stream(self, figures: Sequence[Figure], advance: Advance = unseen) -> Iterator[Predictions]:
        """Predictions for consecutive chunks of the figures. Chunks are classified while the next ones are read."""
        threads = 2 if len(figures) > CHUNK[self.features.device.type] else 1
        return side_by_side(lambda chunk: self.answer(*chunk), self.features.stream(figures, advance), threads)

    @torch.no_grad()
    def answer(self, figures: Sequence[Figure], extracted: Extracted) -> Predictions:
        """Predictions from features that are already extracted."""
        errors = extracted.errors if self.features.reads_images else _require_text(figures, extracted)
        good = torch.tensor([error is None for error in errors]).nonzero()[:, 0]
        probabilities = torch.zeros(len(figures), len(self.classes))
        unfamiliar = torch.zeros(len(figures), dtype=torch.bool) if self.novelty else None
        for rows in good.split(PIECE) if len(good) else ():
            blocks = self.on_device(extracted.blocks if len(rows) == len(figures) else take(extracted.blocks, rows))
            probabilities[rows] = self._checked(blocks).cpu()
            if self.novelty and unfamiliar is not None:
                unfamiliar[rows] = self.novelty(blocks).cpu()
        return Predictions(figures, self.classes, probabilities, errors, unfamiliar)

    def forward(self, blocks: Blocks) -> Tensor:
        """(n, classes) calibrated probabilities."""
        return self.calibration(self.classifier(blocks))

    def _checked(self, blocks: Blocks) -> Tensor:
        """A model that was saved without a checksum shows its damage only here."""
        try:
            probabilities = self(blocks)
        except IndexError:
            probabilities = torch.empty(0)
        if probabilities.shape[1:] != (len(self.classes),) or not probabilities.isfinite().all():
            raise FigclsError("The model is damaged: it gives no probability for each class. Copy or train it again.")
        return probabilities

    def on_device(self, blocks: Blocks) -> Blocks:
        return {name: block.to(self.features.device) for name, block in blocks.items()}


def _require_text(figures: Sequence[Figure], extracted: Extracted) -> list[str | None]:
    """The errors for a model that reads only text. Without a word that it knows, an answer would come from nothing."""
    read = sum((block.abs().sum(1).to_dense() for block in extracted.blocks.values()), torch.zeros(len(figures)))
    return [
        error or (None if known else f"{figure.id}: no text that the model knows, and it reads nothing else")
        for figure, error, known in zip(figures, extracted.errors, read.tolist(), strict=True)
    ]


def _as_figures(images: Any, captions: Any, fulltexts: Any) -> list[Figure]:
    given = {"images": images, "captions": captions, "fulltexts": fulltexts}
    lists = {
        name: [value] if isinstance(value, str | Path | Image.Image) else list(value)
        for name, value in given.items()
        if value is not None
    }
    if len({len(values) for values in lists.values()}) != 1:
        counts = ", ".join(f"{len(values)} {name}" for name, values in lists.items()) or "nothing"
        raise FigclsError(f"predict needs images, captions or fulltexts, one of each a figure, but got {counts}.")
    count = len(next(iter(lists.values())))
    figures = []
    for index, (image, *texts) in enumerate(zip(*(lists.get(name, [None] * count) for name in given), strict=True)):
        if not isinstance(image, str | Path | Image.Image | None):
            raise FigclsError(f"An image is a path or a PIL image, not {type(image).__name__}.")
        name, source = (str(image), Path(image).expanduser()) if isinstance(image, str | Path) else (str(index), image)
        caption, fulltext = (text if isinstance(text, str) else None for text in texts)  # pandas' NaN is no text
        figures.append(Figure(name, source, caption=caption, fulltext=fulltext))
    return figures
