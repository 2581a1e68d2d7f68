"""Choose the rows to export: by their cells, then by their pictures."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from figcls.curation.export.filters import Filters, Reason, licence_of
from figcls.curation.export.pictures import encode, plain_format
from figcls.curation.export.reading import Row, Table
from figcls.curation.export.records import Columns, Record, cells_of
from figcls.data.images.memory import decoding
from figcls.data.images.reader import open_plain
from figcls.data.tables import NewList
from figcls.errors import ImageError
from figcls.runtime.console import log, progress
from figcls.runtime.startup import loading
from figcls.runtime.threads import in_threads
from figcls.runtime.workers import batched

if TYPE_CHECKING:
    from figcls.curation.export.copies import Copies

SPLITS = "train", "val", "test"
ROWS_A_TASK = 16


class Candidate(NamedTuple):
    """A row whose picture can be read. Of copies, the greatest is the best."""

    labelled: bool
    wanted: bool
    """False for a row that only stands against its copies."""
    pixels: int
    confidence: float
    earliness: int
    plain: str | None
    """The picture's `plain_format`."""

    @property
    def place(self) -> int:
        return -self.earliness


class Sample(NamedTuple):
    """What a format writes of one figure."""

    key: str
    """Its place in the source, which names its file."""
    record: Record
    picture: bytes
    extension: str


@dataclass
class Selection:
    """The chosen rows, and their counts."""

    table: Table
    left_out: Counter[Reason] = field(default_factory=Counter)
    splits: dict[str, list[Candidate]] = field(default_factory=dict)
    columns: Columns = field(default_factory=Columns)
    classes: Counter[tuple[str, bool]] = field(default_factory=Counter)
    """By the class, and whether a person gave it."""
    licences: Counter[str] = field(default_factory=Counter)
    predicted: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)
    group_splits: dict[str, str] = field(default_factory=dict)
    """The last of SPLITS that any row of each group has."""
    first_error: str | None = None

    @property
    def class_names(self) -> list[str]:
        """A class's number is its place here."""
        return sorted({name for name, _ in self.classes} - {""})

    def samples(self, split: str, one_extension: bool = False) -> Iterator[Sample]:
        """In the source's order. With `one_extension`, pictures are JPEG only if all of them are."""
        mixed = one_extension and any(one.plain != "jpg" for own in self.splits.values() for one in own)

        def sample(candidate: Candidate) -> Sample:
            row, extension = self.table[candidate.place], "png" if mixed else candidate.plain or "png"
            picture = encode(Path(str(row.figure.image)), candidate.plain, extension)
            return Sample(f"{candidate.place:06}", self.columns.record(cells_of(row)), picture, extension)

        converts = mixed or not all(one.plain for one in self.splits[split])  # threads would slow plain copying
        with progress(f"Writing {split}", len(self.splits[split])) as advance:
            for done in (in_threads if converts else map)(sample, self.splits[split]):
                yield done
                advance(1)


def select(table: Table, filters: Filters, new_list: NewList) -> Selection:
    chosen, candidates, copies = Selection(table), [], None
    if Reason.COPY in filters.active:
        with loading():
            from figcls.curation.export.copies import Copies
        copies = Copies(new_list)
    batches = batched(_passing(chosen, filters), ROWS_A_TASK)
    inspected = in_threads(lambda rows: [(row[2], _inspect(*row, copies)) for row in rows], batches, ahead=1)
    for wanted, result in chain.from_iterable(inspected):
        if isinstance(result, ImageError):
            chosen.left_out[Reason.ERROR] += wanted
            chosen.first_error = chosen.first_error or str(result)
            continue
        candidates.append(result[0])
        if copies is not None:
            copies.add(result[1])
    for candidate in candidates if copies is None else _best_of_copies(candidates, copies.sets(), chosen):
        _count(candidate, chosen)
    chosen.splits = {split: chosen.splits[split] for split in SPLITS if split in chosen.splits}
    return chosen


def _passing(chosen: Selection, filters: Filters) -> Iterator[tuple[int, Row, bool]]:
    """The rows whose pictures must be read, each after its place and before whether it is wanted."""
    with progress("Reading pictures", len(chosen.table.rows)) as advance:
        for place in range(len(chosen.table.rows)):
            row = chosen.table[place]
            if (group := row.figure.group) and (split := row.figure.split):
                chosen.group_splits[group] = max(split, chosen.group_splits.get(group, split), key=SPLITS.index)
            if reason := filters.reason(row):
                chosen.left_out[reason] += 1
            # What a person put in another class must not come in through a copy that the model misjudged.
            if not reason or (reason is Reason.CLASS and row.figure.label and Reason.COPY in filters.active):
                yield place, row, not reason
            advance(1)


@decoding()
def _inspect(place: int, row: Row, wanted: bool, copies: "Copies | None") -> tuple[Candidate, bytes] | ImageError:
    try:
        image = open_plain(str(row.figure.image))
    except ImageError as error:
        return error
    pixels, confidence = image.width * image.height, row.guess.confidence or 0.0
    candidate = Candidate(bool(row.figure.label), wanted, pixels, confidence, -place, plain_format(image))
    return candidate, b"" if copies is None else copies.fingerprint(image)


def _best_of_copies(candidates: list[Candidate], sets: Iterator[int], chosen: Selection) -> list[Candidate]:
    best: dict[int, Candidate] = {}
    disputed = []
    for candidate, number in zip(candidates, sets, strict=True):
        rival = best.setdefault(number, candidate)
        if rival is not candidate and rival.labelled and candidate.labelled:
            first, second = (chosen.table[one.place].figure for one in (rival, candidate))
            disputed += [f"{first.id} and {second.id}"] * (first.label != second.label)
        best[number] = max(rival, candidate)
    if disputed:
        log.warning(f"Copies of one picture have different labels {len(disputed):,} times, as {disputed[0]} do.")
    kept = sorted((one for one in best.values() if one.wanted), key=lambda one: one.place)
    chosen.left_out[Reason.COPY] = sum(one.wanted for one in candidates) - len(kept)
    return kept


def _count(candidate: Candidate, chosen: Selection) -> None:
    """A row without a split follows its group, so that no part of a test article is trained on."""
    row = chosen.table[candidate.place]
    split = row.figure.split or chosen.group_splits.get(row.figure.group or "", "train")
    chosen.splits.setdefault(split, []).append(candidate)
    chosen.columns.see(cells := cells_of(row))
    chosen.classes[row.best_class, candidate.labelled] += 1
    chosen.licences[licence_of(row)] += 1
    chosen.predicted |= {cells["predicted"]} - {""}
    chosen.models |= {cells["predicted_by"]} - {""}
