"""The LightningModule of every experiment without gradients, and the data module that feeds it."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import LightningDataModule, LightningModule

from figcls.data.figure import Figure
from figcls.engine.batches import Batch
from figcls.engine.cache import Cache
from figcls.engine.engine import Engine
from figcls.engine.gathering import Extracted, Gathering
from figcls.engine.preparation import prepare, reuse
from figcls.engine.schedule import Batches
from figcls.features import fingerprint
from figcls.features.feature_set import FeatureSet
from figcls.models.model import Model
from figcls.runtime.console import log, progress
from figcls.runtime.devices import exact_float32
from figcls.runtime.state import load_fitted
from figcls.training.corpus import Corpus, split_corpus
from figcls.training.fitting import fit_model
from figcls.training.settings import Settings


class FigureData(LightningDataModule):
    """The labelled figures, in batches that hold their cached features and the pixels or texts of the others."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        super().__init__()
        self.figures = [replace(figure) for figure in figures if figure.label is not None]

    def train_dataloader(self) -> Batches:
        assert self.trainer is not None
        module: Any = self.trainer.lightning_module
        return module.start_epoch().batches(self.figures, self.trainer.global_rank, self.trainer.world_size)


class Survey(LightningModule):
    """One epoch that runs extractors on all figures. Rank 0 gathers their rows by index, and then splits the figures.

    The split has to wait for this, because only the pixels show which figures are unreadable or copies.
    """

    corpus: Corpus
    extracted: Extracted
    """Filled on rank 0 alone."""
    learning: Sequence[str] = ()
    """The extractors that have yet to learn from the training split."""
    epochs = 1
    announced = False

    def __init__(self, model: Model | FeatureSet, figures: list[Figure], settings: Settings) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.model: Any = model
        self.figures, self.settings, self.cache = figures, settings, Cache(settings.cache)
        self.gathering, self.bars = Gathering(len(figures)), ExitStack()

    @property
    def features(self) -> FeatureSet:
        return self.model if isinstance(self.model, FeatureSet) else self.model.features

    def configure_optimizers(self) -> None:
        """There are no gradients."""

    def transfer_batch_to_device(self, batch: Batch, *_: Any) -> Batch:
        """The engine moves what is not cached, as it gets to it."""
        return batch

    def start_epoch(self) -> Engine:
        """The first epoch runs the extractors that are ready, and the second those that had to learn first."""
        first = self.current_epoch == 0
        names = [name for name in self.features.extractors if (name in self.learning) != first]
        fingerprints = first and any(figure.image for figure in self.figures) and fingerprint.NAME not in names
        self.engine = Engine(self.features, self.cache, names, fingerprints)
        return self.engine

    def on_train_epoch_start(self) -> None:
        self.gathering = Gathering(len(self.figures))
        self.advance = self.bars.enter_context(progress("Extracting features", len(self.figures)))

    def training_step(self, batch: Batch, index: int) -> None:
        parts: list[Any] = [(batch.rows, self.engine.run(batch), bool(batch.missing))]
        if (ranks := self.trainer.world_size) > 1:
            own, parts = parts[0], [None] * ranks * self.trainer.is_global_zero
            torch.distributed.gather_object(own, parts or None)
        for rows, part, computed in parts:
            self.gathering.add(rows, part)
            self.advance(len(rows))
            if computed and not self.announced:
                log.info(f"Extracting features from the figures that are not cached, on {self.device.type}.")
                self.announced = True

    @torch.no_grad()
    def on_train_epoch_end(self) -> None:
        self.bars.close()
        if self.trainer.is_global_zero and self.current_epoch == 0:
            self.extracted = self.gathering.result()
            inherited = base.classes if (base := getattr(self.model, "base", None)) else ()
            self.corpus = split_corpus(self.figures, self.extracted, self.features, self.settings, inherited)
        elif self.trainer.is_global_zero:
            self.extracted = Extracted(self.extracted.blocks | self.gathering.result().blocks, self.corpus.errors)
        if self.trainer.world_size > 1 and self.current_epoch == 0:
            self.corpus = self.trainer.strategy.broadcast(getattr(self, "corpus", None))  # type: ignore[assignment]


class ClosedForm(Survey):
    """Fits `model`: descriptors, networks and heads. Afterwards rank 0 has its `findings` and `answers`.

    Vocabularies and the codebook learn from the training split, so their blocks are extracted in a second epoch.
    """

    def __init__(self, model: Model, figures: list[Figure], settings: Settings) -> None:
        super().__init__(model, figures, settings)
        extractors = model.features.extractors
        self.learning = [name for name, extractor in extractors.items() if extractor.learns() and not model.base]
        self.epochs = 1 + bool(self.learning)

    @torch.no_grad()
    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        if self.current_epoch + 1 < self.epochs:
            self._prepare()
        elif self.trainer.is_global_zero:
            self.model = self.model.for_classes(self.corpus.classes)
            with exact_float32(self.device):
                self.findings, self.answers = fit_model(self.model, self.corpus, self.extracted, self.settings)
            self.log_dict(self.findings.accuracies(), rank_zero_only=True)

    def _prepare(self) -> None:
        rows = self.corpus.rows("train")
        for name in self.learning:
            extractor = self.features.extractors[name]
            if self.trainer.is_global_zero and self.settings.codebook and extractor.reads == "image":
                reuse(self.features, name, Path(self.settings.codebook))
            elif self.trainer.is_global_zero:
                prints = [self.corpus.fingerprints[row] for row in rows]
                prepare(self.features, name, self.corpus.of("train"), prints, self.cache)
            if self.trainer.world_size > 1:
                state = {key: tensor.cpu() for key, tensor in extractor.state_dict().items()}
                load_fitted(extractor, self.trainer.strategy.broadcast(state))
