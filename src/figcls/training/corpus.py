"""The labelled figures of a run: grouped and split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import torch
from torch import Tensor

from figcls.data import splits
from figcls.data.drawn import is_drawn
from figcls.data.figure import Figure, read_texts
from figcls.data.groups import find_groups
from figcls.engine.gathering import Extracted
from figcls.errors import FigclsError
from figcls.features import fingerprint
from figcls.features.feature_set import FeatureSet
from figcls.runtime.console import log
from figcls.training.settings import Settings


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
    inherited: Sequence[str] = ()
    """The classes of the model that is being corrected."""
    bad_cuts: Sequence[str] = ()
    """Labels that are no class."""

    def rows(self, *names: str, readable: bool = True, auxiliary: bool = False) -> list[int]:
        """Drawn examples and bad cuts are `auxiliary`: the model learns from them, and no accuracy counts them."""
        return [
            row
            for row, (figure, error) in enumerate(zip(self.figures, self.errors, strict=True))
            if figure.split in names
            and not (readable and error)
            and auxiliary == (figure.label in self.bad_cuts or is_drawn(figure))
        ]

    def of(self, *names: str) -> list[Figure]:
        """The readable figures of these splits."""
        return [self.figures[row] for row in self.rows(*names)]

    @property
    def classes(self) -> list[str]:
        labels = {str(self.figures[row].label) for row in self.rows("train") + self.rows("train", auxiliary=True)}
        return [*self.inherited, *sorted(labels - {*self.inherited, *self.bad_cuts})]

    def related_to_training(self, rows: Sequence[int], earlier: Sequence[Figure] = ()) -> list[bool]:
        """Only a split that the user gave can part a group. A base model learned from the `earlier` figures."""
        trained = {self.keys[row] for row in self.rows("train")}
        seen = {mark for figure in earlier for mark in (figure.group, figure.columns.get("fingerprint")) if mark}
        marks = zip(self.keys, self.figures, self.fingerprints, strict=True)
        trained |= {key for key, figure, print_ in marks if {figure.group, figure.columns.get("doi"), print_} & seen}
        return [self.keys[row] in trained for row in rows]

    def labels(self, rows: Sequence[int]) -> Tensor:
        """Positions in `classes` and then `bad_cuts`. Any other label gets the next, which no answer equals."""
        position = {name: index for index, name in enumerate([*self.classes, *self.bad_cuts])}
        return torch.tensor([position.get(str(self.figures[row].label), len(position)) for row in rows]).long()

    def groups(self, rows: Sequence[int]) -> Tensor:
        """Numbers, which are negative for drawn examples."""
        number = {key: index for index, key in enumerate(sorted(set(self.keys)))}
        return torch.tensor(
            [~number[self.keys[r]] if is_drawn(self.figures[r]) else number[self.keys[r]] for r in rows]
        )


def split_corpus(
    figures: list[Figure], extracted: Extracted, features: FeatureSet, settings: Settings, inherited: Sequence[str] = ()
) -> Corpus:
    """Find which figures `features` can use and which belong together, and give each its split."""
    thumbnails, errors, data = extracted.blocks.pop(fingerprint.NAME, None), extracted.errors, settings.data
    prints = fingerprint.fingerprints(figures, thumbnails)
    fields = {extractor.reads for extractor in features.extractors.values()}
    if "fulltext" in fields:
        errors[:] = [first or second for first, second in zip(errors, read_texts(figures, "fulltext")[1], strict=True)]
    for row, figure in enumerate(figures if "image" not in fields else ()):
        if not errors[row] and not any(figure.text(field) for field in fields if field != "image"):
            errors[row] = f"{figure.id}: no text, and the model reads nothing else"
    grouping = find_groups(figures, fingerprint.shared_by_copies(prints, thumbnails), data.group)
    keys = grouping.assign()
    # An unreadable figure takes no part in covering the classes. It keeps the user's split, or else is left out.
    beside = set(splits.beside_sample(figures, keys))
    rows = [row for row, error in enumerate(errors) if (not error or figures[row].split) and row not in beside]
    assigned = splits.assign_splits(
        [figures[row] for row in rows], [keys[row] for row in rows], data.test_share, settings.seed
    )
    for figure in figures:
        figure.split = "train"
    for row, split in zip(rows, assigned, strict=True):
        figures[row].split = split
    _settle_beside_sample([figures[row] for row in beside], corrects=bool(inherited))
    corpus = Corpus(
        figures, prints, keys, errors, grouping.describe(), inherited, (settings.bad_cuts or {}).get("classes", ())
    )
    if data.val_share and not corpus.rows("val"):
        train = corpus.rows("train")
        labels, own_keys = [figures[row].label for row in train], [keys[row] for row in train]
        for row in compress(train, splits.hold_out(labels, own_keys, data.val_share, settings.seed)):
            figures[row].split = "val"
    _describe(corpus)
    if beside and not corpus.rows("train", readable=False):
        raise FigclsError(
            "There is nothing to train on: every labelled figure is in the random sample or in one of its groups. "
            "Label figures of other groups, or give data.group=none, which makes the score too high for new groups."
        )
    if len(corpus.classes) < 2 or not corpus.rows("train"):
        found = f"only the class {corpus.classes[0]!r}" if corpus.rows("train") else "no usable figure"
        cause = next((f" The first unreadable one: {error}" for error in errors if error), "")
        raise FigclsError(f"Training needs two classes or more, and its split has {found}.{cause}")
    return corpus


def _settle_beside_sample(figures: list[Figure], corrects: bool) -> None:
    """Labelled figures from the groups of a random sample are never scored, since a person picked them.

    A new model is meant for new groups, so it does not learn from them. A correction is meant for this very
    collection, so it does, and the test figures that are related to none of them are scored apart.
    """
    if figures and corrects:
        log.warning(
            f"{len(figures):,} corrections share a group with the random sample. The test accuracy holds for the "
            "collection that the sample was drawn from. For new groups, see that of the unrelated test figures."
        )
    elif figures:
        log.warning(
            f"{len(figures):,} labelled figures share a group with the random sample, so they are neither trained on "
            "nor scored."
        )
        for figure in figures:
            figure.split = None


def _describe(corpus: Corpus) -> None:
    sizes = Counter(figure.split for figure in corpus.of("train", "val", "test"))
    parts = ", ".join(f"{sizes[name]:,} {name}" for name in ("train", "val", "test") if sizes[name])
    log.info(f"{len(corpus.classes)} classes; figures: {parts}.")
    log.info(corpus.grouping)
    if causes := [error for error in corpus.errors if error]:
        shown = "".join(f"\n  {cause}" for cause in causes[:5]) + ("\n  … the report lists all" * (len(causes) > 5))
        log.warning(f"{len(causes):,} figures cannot be used. Training leaves them out; scoring counts them as wrong.")
        log.info(shown.lstrip("\n"))
    if unknown := sorted({str(figure.label) for figure in corpus.of("val", "test")} - set(corpus.classes)):
        log.warning(f"No training figure has the label {', '.join(unknown)}, so such figures always count as wrong.")
