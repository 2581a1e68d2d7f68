"""Take in the labels.csv of an earlier round, so that the file that replaces it lacks nothing.

The table under review may be older than that file, as the first manifest is, or only a part of it, as suspects.csv is.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from figcls.curation.extract.recut import Row, earlier_cuts, figure_of
from figcls.curation.review.notes import count
from figcls.curation.review.saved import row_keys
from figcls.data.columns import model_columns
from figcls.data.figure import Figure
from figcls.data.flags import SKIP, skip_after
from figcls.data.images.crops import is_crop
from figcls.data.labels import unify_labels
from figcls.data.sources import existing, manifest_of
from figcls.data.sources.manifest import read_manifest
from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError

SAVED = re.compile(r"labels[ (-]*\d*\)?\.csv")
"""What the page saves. A browser calls the next one `labels (1).csv`."""
HERS = "label", SKIP


@dataclass
class Rows:
    """All that the page saves."""

    figures: list[Figure]
    carried: set[int] = field(default_factory=set)
    """The rows that come from the earlier file alone. They are saved and not shown."""
    notes: list[str] = field(default_factory=list)
    is_part: bool = False
    """Whether these are known to be only some rows of a table that could not be found."""


def saved_files(folders: Iterable[Path]) -> list[Path]:
    """The files that the page may have saved, the newest first."""
    found = {path.resolve() for folder in folders for path in folder.glob("labels*") if SAVED.fullmatch(path.name)}
    return sorted(filter(Path.is_file, found), key=lambda path: (-path.stat().st_mtime_ns, path))


def with_earlier_labels(
    figures: list[Figure], sources: Sequence[Path], out: Path, label: str, labels: Path | str | None
) -> Rows:
    """The `figures` of `sources`, completed from the file `labels`. `auto` looks for one that has some of them."""
    tables = [(manifest_of(path) or path).resolve() for path in existing(sources)]
    is_part, keys = "suspicion" in model_columns(figures[0].columns), row_keys(figures)
    if labels == "auto":
        folders = [out.parent, Path.cwd(), Path.home() / "Downloads"]
        folders += [path if path.is_dir() else path.parent for path in tables]
        candidates = saved_files(folders) + (_tables_of_run(tables[0].parent) if is_part else [])
    else:
        candidates = existing(labels) if labels else []

    for path in candidates:
        if path in tables and labels == "auto":
            break
        try:
            saved = as_cut_now(read_manifest(path, label), figures)
        except FigclsError:
            if labels != "auto":
                raise
            continue
        if not (by_key := dict(zip(row_keys(saved), saved, strict=True))).keys().isdisjoint(keys):
            is_newer = labels != "auto" or all(path.stat().st_mtime_ns > own.stat().st_mtime_ns for own in tables)
            return _merge(dict(zip(keys, figures, strict=True)), by_key, path, is_newer, is_part)
    if labels and labels != "auto":
        raise FigclsError(f"{labels} has none of these figures, so its labels cannot be taken.")
    return Rows(figures, is_part=is_part)


def as_cut_now(saved: list[Figure], figures: list[Figure]) -> list[Figure]:
    """Where a figure was cut differently since, a saved row passes to the panel that clearly matches."""
    cuts: dict[str, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for side, own in enumerate((saved, figures)):
        for figure in filter(lambda figure: figure.columns.get("parent") and figure.columns.get("id"), own):
            cuts[figure_of(figure.id)][side].append(figure.columns)
    by_id = {figure.id: figure for figure in figures}
    now = {old: by_id[new] for pair in cuts.values() for new, old in earlier_cuts(*pair).items()}
    return [replace(row, id=now[row.id].id, image=now[row.id].image) if row.id in now else row for row in saved]


def _tables_of_run(run: Path) -> list[Path]:
    """Where all rows are to be had: the table that the run was trained on, or else its own copy of that."""
    tables = [run / "predictions.csv"]
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        source = Path(yaml.safe_load((run / "config.yaml").read_bytes())["data"]["path"]).expanduser()
        tables.insert(0, manifest_of(source) or source)
    return [path.resolve() for path in tables if path.is_file()]


def _merge(ours: dict[str, Figure], saved: dict[str, Figure], path: Path, is_newer: bool, is_part: bool) -> Rows:
    """Where both have a label, the newer file's stands. A blank takes nothing away."""
    taken = 0
    for key in ours.keys() & saved.keys():
        figure, hers = ours[key], saved[key]
        before = figure.label, figure.skip
        older, newer = (figure, hers) if is_newer else (hers, figure)
        figure.label, figure.skip = newer.label or older.label, skip_after(older.skip, newer.skip, newer.columns)
        figure.split = hers.split if is_part else figure.split or hers.split  # a run's own split is not hers
        stale = {*model_columns(hers.columns), "error"}
        for name, cell in hers.columns.items():
            if name not in stale and (not figure.columns.get(name) or (cell and is_newer and name in HERS)):
                figure.columns[name] = cell
        taken += before != (figure.label, figure.skip)

    keys = list(saved if ours.keys() <= saved.keys() else ours | saved)
    figures = [ours.get(key) or saved[key] for key in keys]
    unify_labels(figures, CLASS_NAMES)
    parents = {figure.columns.get("parent") for figure in ours.values()}
    added = [row for row, key in enumerate(keys) if key not in ours]
    boxes = {row for row in added if is_crop(figures[row].image) and figures[row].columns.get("parent") in parents}
    parts = [count(taken, "answer")] * bool(taken) + [count(len(added), "more row")] * bool(added)
    notes = [f"Taken from {path}: {' and '.join(parts)}. To do without that file, give --labels none."] * bool(parts)
    return Rows(figures, set(added) - boxes, notes)
