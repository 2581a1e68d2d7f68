"""The labelled figures of a run: read, extracted and split. Under DDP every rank goes through these steps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import torch
from lightning.pytorch import Trainer
from torch import Tensor

from figcls.console import log
from figcls.data import splits
from figcls.data.figure import Figure
from figcls.data.groups import find_groups
from figcls.errors import FigclsError
from figcls.features.extraction import Extracted, FeatureSet, read_texts
from figcls.features.fingerprint import fingerprints, shared_by_copies
from figcls.training.extraction import extract


@dataclass
class Corpus:
    """Labelled figures, each with its split filled in. One with an error is never trained on."""

    figures: list[Figure]
    fingerprints: list[str]
    keys: list[str]
    """Equal for figures that share a group or show the same."""
    errors: list[str | None]
    grouping: str
    """In one line, what the keys come from."""

    def rows(self, *names: str, readable: bool = True) -> list[int]:
        return [
            row
            for row, (figure, error) in enumerate(zip(self.figures, self.errors, strict=True))
            if figure.split in names and not (readable and error)
        ]

    def of(self, *names: str) -> list[Figure]:
        """The readable figures of these splits."""
        return [self.figures[row] for row in self.rows(*names)]

    @property
    def classes(self) -> list[str]:
        return sorted({str(figure.label) for figure in self.of("train")})

    def related_to_training(self, rows: Sequence[int]) -> list[bool]:
        """Only a split that the user gave can part a group."""
        trained = {self.keys[row] for row in self.rows("train")}
        return [self.keys[row] in trained for row in rows]

    def labels(self, rows: Sequence[int]) -> Tensor:
        """Positions in `classes`. A label that training lacks gets the position past them, which no answer equals."""
        position = {name: index for index, name in enumerate(self.classes)}
        return torch.tensor([position.get(str(self.figures[row].label), len(position)) for row in rows]).long()

    def groups(self, rows: Sequence[int]) -> Tensor:
        number = {key: index for index, key in enumerate(sorted(set(self.keys)))}
        return torch.tensor([number[self.keys[row]] for row in rows]).long()


def first_pass(
    trainer: Trainer, features: FeatureSet, figures: list[Figure], names: list[str], config: dict[str, Any]
) -> tuple[Corpus, Extracted]:
    """Run the extractors `names`, which need no training figures and show what is unreadable or a copy. Then split."""
    extracted = extract(trainer, features, figures, names)
    corpus = _split(features, figures, extracted, config) if trainer.is_global_zero else None
    corpus = trainer.strategy.broadcast(corpus)
    assert corpus is not None
    if len(corpus.classes) < 2:
        found = f"only the class {corpus.classes[0]!r}" if corpus.classes else "no usable figure"
        cause = next((f" The first unreadable one: {error}" for error in corpus.errors if error), "")
        raise FigclsError(f"Training needs two classes or more, and its split has {found}.{cause}")
    return corpus, extracted


def _split(features: FeatureSet, figures: list[Figure], extracted: Extracted, config: dict[str, Any]) -> Corpus:
    thumbnails = extracted.blocks.pop("fingerprint", None)
    prints, data = fingerprints(figures, thumbnails), config["data"]
    fields = {extractor.reads for name, extractor in features.extractors.items() if name != "fingerprint"}
    errors = [error if "image" in fields or config["fit"] else None for error in extracted.errors]
    if "fulltext" in fields:
        read_texts([f if f.fulltext_file else Figure("") for f in figures], "fulltext", errors)
    for row, figure in enumerate(figures if "image" not in fields and not config["fit"] else ()):
        if not errors[row] and not any(figure.text(field) for field in fields if field != "image"):
            errors[row] = f"{figure.id}: no text, and the model reads nothing else"
    grouping = find_groups(figures, shared_by_copies(prints, thumbnails), data["group"])
    keys = grouping.assign()
    # An unreadable figure takes no part in covering the classes. It keeps the user's split, or else is left out.
    rows = [row for row, error in enumerate(errors) if not error or figures[row].split]
    assigned = splits.assign_splits(
        [figures[row] for row in rows], [keys[row] for row in rows], data["test_share"], config["seed"]
    )
    for figure in figures:
        figure.split = "train"
    for row, split in zip(rows, assigned, strict=True):
        figures[row].split = split
    corpus = Corpus(figures, prints, keys, errors, grouping.describe())
    if data["val_share"] and not corpus.rows("val"):
        train = corpus.rows("train")
        labels, own_keys = [figures[row].label for row in train], [keys[row] for row in train]
        for row in compress(train, splits.hold_out(labels, own_keys, data["val_share"], config["seed"])):
            figures[row].split = "val"
    _describe(corpus)
    return corpus


def _describe(corpus: Corpus) -> None:
    sizes = Counter(figure.split for figure in corpus.of("train", "val", "test"))
    parts = ", ".join(f"{sizes[name]:,} {name}" for name in ("train", "val", "test") if sizes[name])
    log.info(f"{len(corpus.classes)} classes; figures: {parts}.")
    log.info(corpus.grouping)
    if causes := [error for error in corpus.errors if error]:
        shown = "".join(f"\n  {cause}" for cause in causes[:5]) + ("\n  … the report lists all" * (len(causes) > 5))
        log.warning(f"{len(causes):,} figures cannot be used. Training leaves them out; scoring counts them as wrong.")
        log.info(shown.lstrip("\n"))
    if unseen := sorted({str(figure.label) for figure in corpus.of("val", "test")} - set(corpus.classes)):
        log.warning(f"No training figure has the label {', '.join(unseen)}, so such figures always count as wrong.")
