"""Read the rows to export, with the answers of both the model and the person, which may lie in two files.

`sort` writes the model's answers into manifest.csv. The review page saves the person's in labels.csv, without them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, groupby
from pathlib import Path

from figcls.curation.extract.recut import figure_of
from figcls.curation.review.earlier import as_cut_now, saved_files
from figcls.curation.review.guesses import Guess, read_guesses
from figcls.data.columns import SORTED_BY, column_key, find_column, model_columns
from figcls.data.figure import Figure
from figcls.data.flags import skip_after
from figcls.data.images.crops import is_crop
from figcls.data.images.formats import is_image
from figcls.data.labels import label_key, respell, spellings
from figcls.data.sources import MANIFESTS, check_label_column, imageclef, manifest_of, read_figures
from figcls.data.sources.manifest import TableOptions, stream_manifest
from figcls.data.splits import in_sample
from figcls.data.tables import NewList
from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError
from figcls.runtime.console import log


@dataclass(slots=True)
class Row:
    """A figure, and what a model says of it."""

    figure: Figure
    guess: Guess

    @property
    def best_class(self) -> str:
        """A person's label, else the model's answer, else blank."""
        return self.figure.label or self.guess.name

    @property
    def model(self) -> str:
        """Who gave the answer. A name to the left of `predicted` is an earlier model's, which `predict` carried on."""
        later = dropwhile("predicted".__ne__, map(column_key, self.figure.columns)) if self.guess.name else ()
        return next((self.cell(name) for name in later if name in (SORTED_BY, "predicted_by")), "")

    def cell(self, *names: str) -> str:
        """That of the first of these columns which the table has, however it is capitalised."""
        columns = self.figure.columns
        return columns.get(names[0] if names[0] in columns else find_column(columns, *names) or "", "").strip()


@dataclass
class Table:
    """All rows of the source. Each class has one spelling."""

    rows: Sequence[Row]
    classes: list[str]
    """Those that are some row's `best_class`."""
    spelling: dict[str, str]
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, index: int) -> Row:
        row = self.rows[index]
        respell(row.figure, self.spelling)
        return row


def read_source(
    source: Path, labels: Path | None, label: str, options: TableOptions | None, new_list: NewList
) -> Table:
    check_label_column(label)
    manifest = manifest_of(source) if source.is_dir() else source
    if manifest is None or is_image(manifest) or imageclef.is_imageclef(manifest):
        figures: Iterator[Figure] = iter(read_figures(source, label, options))
    else:
        figures = stream_manifest(manifest, label, options, new_list)
    figures, notes = _with_answers(figures, new_list), []
    if labels := labels or _newest_labels(source):
        log.info(f"Taking a person's labels from {labels}.")
        encoding = TableOptions(encoding=options.encoding if options else None)
        figures = _with_labels(figures, _Lookup(stream_manifest(labels, label, encoding, new_list), new_list), labels)
    elif manifest and manifest_of(manifest.parent) == manifest and manifest.with_name("review.html").exists():
        notes.append(
            "If you saved corrections from review.html, they are not in this export. Give --labels labels.csv."
        )

    rows, typed, guessed, unconfirmed = new_list(), Counter[str](), set(), set()
    for figure in figures:
        if column_key(label) != "label" and "label" in figure.columns:
            figure.columns["input_label"] = figure.columns.pop("label")
        if SORTED_BY in figure.columns and in_sample(figure):  # it is spread over all groups, so none would be left
            figure.split = None
        rows.append(row := Row(figure, read_guesses([figure], "label")[0]))
        guessed.add(row.guess.name)
        if figure.label:
            typed[figure.label] += 1
        else:
            unconfirmed.add(row.guess.name)
    spelling = _spelling(typed, guessed - {""})
    return Table(rows, sorted(({spelling.get(name, name) for name in typed} | unconfirmed) - {""}), spelling, notes)


def _spelling(typed: Counter[str], guessed: set[str]) -> dict[str, str]:
    """Labels take the model's spelling. Beside the ImageCLEF codes, `ultrasound` means DRUS."""
    codes = {label_key(name): code for code, name in CLASS_NAMES.items() if not guessed.isdisjoint(CLASS_NAMES)}
    return {label: codes.get(label_key(label), name) for label, name in spellings(typed, sorted(guessed)).items()}


class _Lookup:
    """The figures of a second table, by their ids and the names of their pictures."""

    def __init__(self, figures: Iterable[Figure], new_list: NewList) -> None:
        self.figures = new_list()
        self.places: dict[int, int] = {}
        self.panels: dict[int, list[int]] = defaultdict(list)
        for figure in figures:
            self.places[self._key(figure)] = len(self.figures)
            self.panels[hash(figure_of(figure.id))].append(len(self.figures))
            self.figures.append(figure)
        self.found = bytearray(len(self.figures))

    def find(self, figure: Figure) -> Figure | None:
        if (place := self.places.get(self._key(figure))) is None:
            return None
        self.found[place] = True
        return self.figures[place]

    def following_cuts(self, figures: Iterable[Figure]) -> Iterator[Figure]:
        """`figures`, each of which is then found also by the earlier cut that it clearly replaces."""
        for name, own in groupby(figures, lambda figure: figure_of(figure.id)):
            panels, places = list(own), self.panels.get(hash(name), [])
            if any(self._key(panel) not in self.places for panel in panels):
                for place, now in zip(places, as_cut_now([self.figures[row] for row in places], panels), strict=True):
                    self.places.setdefault(self._key(now), place)
            yield from panels

    def not_found(self) -> Iterator[Figure]:
        return (self.figures[place] for place in self.places.values() if not self.found[place])

    @staticmethod
    def _key(figure: Figure) -> int:
        return hash((figure.id, figure.image.name if isinstance(figure.image, Path) else ""))


def _newest_labels(source: Path) -> Path | None:
    return next(iter(saved_files([source] if manifest_of(source) else [])), None)


def _sorted_manifest(figure: Figure) -> Path | None:
    """For a row of a labels.csv, where `sort` wrote the manifest that it came from."""
    is_saved = SORTED_BY in figure.columns and "predicted" not in figure.columns
    return figure.image.parent.parent / MANIFESTS[0] if is_saved and isinstance(figure.image, Path) else None


def _with_answers(figures: Iterable[Figure], new_list: NewList) -> Iterator[Figure]:
    lookups: dict[Path, _Lookup] = {}
    for figure in figures:
        if (manifest := _sorted_manifest(figure)) and manifest not in lookups:
            if manifest.is_file():
                log.info(f"Taking the model's answers from {manifest}.")
            lookups[manifest] = _Lookup(
                stream_manifest(manifest, new_list=new_list) if manifest.is_file() else (), new_list
            )
        if manifest and (theirs := lookups[manifest].find(figure)):
            names = [*model_columns(theirs.columns), SORTED_BY]
            del figure.columns[SORTED_BY]  # see `Row.model`
            figure.columns |= {name: theirs.columns[name] for name in names if name in theirs.columns}
            figure.skip = skip_after(theirs.skip, figure.skip, figure.columns)
        yield figure


def _with_labels(figures: Iterable[Figure], labelled: _Lookup, path: Path) -> Iterator[Figure]:
    """The person's label, split, setting aside and new columns are laid over the rows. A blank takes nothing away."""
    for figure in labelled.following_cuts(figures):
        if hers := labelled.find(figure):
            figure.label, figure.split = hers.label or figure.label, hers.split or figure.split
            figure.skip = skip_after(figure.skip, hers.skip, hers.columns)
            figure.columns |= {name: cell for name, cell in hers.columns.items() if name not in figure.columns}
        yield figure
    if not any(labelled.found):
        raise FigclsError(f"{path} has none of these figures. Name their labels with --labels, or move that file away.")
    # These are her own boxes, and her panels that no panel of a new cut clearly replaces.
    yield from (figure for figure in labelled.not_found() if figure.label or is_crop(figure.image))
