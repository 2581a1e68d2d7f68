"""Read figures from whatever the user points at."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from figcls.data.columns import BEST_CLASS, column_key, find_column
from figcls.data.figure import Figure, split_named
from figcls.data.images.formats import is_image
from figcls.data.images.packed import is_shard
from figcls.data.labels import label_key, note_spellings, respell, spellings
from figcls.data.sources import imageclef
from figcls.data.sources.folders import read_folder
from figcls.data.sources.manifest import NotAManifestError, TableOptions, read_manifest, stream_manifest
from figcls.data.tables import NewList
from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.files import entries, is_folder, walk

Paths = str | Path | Sequence[str | Path]

MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.jsonl", "manifest.xlsx")
"""A folder that holds one of these stands for it."""
METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
"""Hugging Face's tables, which add columns to the images of their folder."""
FEW = 20
"""So many images beside shards may only illustrate their README."""


def read_figures(
    paths: Paths,
    label: str = "label",
    options: TableOptions | None = None,
    classes: Collection[str] = (),
    class_folders: bool = True,
    new_list: NewList = list,
) -> list[Figure]:
    """The figures of one or more folders, manifests, shards, image files and ImageCLEF collections, in that order.

    `label` names the column of labels in a manifest. Labels take the spelling of the known `classes`. A folder's name
    is a label if it is one of those, or if the folders are meant as classes (`class_folders`). With a
    `Spool` as `new_list`, the rows of a table stay on disk.
    """
    check_label_column(label)
    sources = existing(paths)
    collection = [path for path in sources if not manifest_of(path) and imageclef.is_imageclef(path)]
    if collection:
        collection += [
            path
            for path in sources
            if path not in collection and not manifest_of(path) and imageclef.holds_articles(path)
        ]
    splits = _splits_of([path for path in sources if path not in collection])

    def read(path: Path) -> Iterable[Figure]:
        if path in collection:
            found = imageclef.read_imageclef(collection) if path == collection[0] else []
        elif path.is_dir():
            found = _read_folder(path, label, options, None if class_folders else set(map(label_key, classes)))
        elif is_image(path):
            found = [Figure(path.name, path)]
        else:
            return stream_manifest(path, label, options, new_list)
        if column_key(label) != "label" and any(f.label for f in found) and not any(f.columns for f in found):
            raise FigclsError(f"{path} is not a manifest, so it has no column '{label}' to take labels from.")
        return found

    figures, ids, labels = new_list(), Counter[int](), Counter[str]()
    for path in sources:
        for figure in read(path):
            figure.split = figure.split or splits.get(path)
            figures.append(figure)
            ids[hash(figure.id)] += 1
            if figure.label:
                labels[figure.label] += 1
    note_spellings(renamed := spellings(labels, classes))
    settled = new_list()
    for figure in figures:
        respell(figure, renamed)
        # Two folders may each hold `CT/1.png`. Such figures go by their whole path; a manifest's ids are the user's.
        if ids[hash(figure.id)] > 1 and figure.image and not figure.columns.get("id"):
            figure.id = str(figure.image)
        settled.append(figure)
    return settled


def check_label_column(label: str) -> None:
    if column_key(label) in ("predicted", "out_of_fold", BEST_CLASS):
        raise FigclsError(f"'{label}' holds a model's guesses, which are never labels. Confirm them into 'label'.")


def read_imageclef2016(paths: Paths) -> list[Figure]:
    """The paper's training set (ImageCLEF 2016's and all of 2013) and its test set, from the folders that hold them."""
    return imageclef.read_imageclef(existing(paths), as_paper=True)


def existing(paths: Paths) -> list[Path]:
    """The paths, absolute and each once. One that leads nowhere is an error."""
    given = [paths] if isinstance(paths, str | Path) else list(paths)
    if not given or "" in given:
        raise FigclsError("No data is named. Give a folder of images or a manifest.")
    found = [Path(str(path)).expanduser().absolute() for path in given]
    for path in found:
        if not path.exists():
            raise FigclsError(f"{path} does not exist. Give a folder of images or a manifest.")
    # A link to a file keeps its own name and folder, as that is what a manifest's paths start from.
    return list(dict.fromkeys(path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in found))


def _splits_of(sources: list[Path]) -> dict[Path, str]:
    """The split that each source is named as. That means nothing for a lone one, or where all are named alike."""
    splits = {}
    for path in sources:
        words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path.stem).lower())
        named = {split_named(word) for word in words} - {None} or {split_named(path.parent.name)}
        if len(named) == 1 and (split := named.pop()) and not is_image(path):
            splits[path] = split
    if len(splits) == len(sources) and len(set(splits.values())) == 1:
        return {}
    for split in dict.fromkeys(splits.values()):
        first, *others = (path for path in splits if splits[path] == split)
        more = f" So are {len(others):,} more." if others else ""
        log.info(f"{first} is taken as the {split} split, by its name.{more}")
    return splits


def manifest_of(folder: Path) -> Path | None:
    """The manifest that a folder stands for."""
    return next((folder / name for name in MANIFESTS if (folder / name).is_file()), None)


def _read_folder(folder: Path, label: str, options: TableOptions | None, classes: set[str] | None) -> list[Figure]:
    figures = read_folder(folder)
    for figure in figures if classes is not None else ():
        figure.label = figure.label if figure.label and label_key(figure.label) in (classes or ()) else None
    if manifest := manifest_of(folder):
        try:
            listed = read_manifest(manifest, label, options)
        except NotAManifestError as error:  # Downloads often come with a file of this name.
            log.warning(f"{error} The folder is read without it.")
        else:
            log.info(f"Reading the figures that {manifest} lists.")
            _note_unlisted(figures, listed, manifest)
            return listed
    if not figures:
        return _read_shards(folder, label, options)
    if len(figures) <= FEW and (shards := _shards(folder)):
        log.warning(f"{folder} is read as a folder of images. For the figures in {shards[0]}, name that file.")
    for place in (folder, *(Path(entry) for entry in entries(folder) if is_folder(entry))):
        if table := next((place / name for name in METADATA if (place / name).is_file()), None):
            figures = _with_metadata(figures, table, label, options)
    return figures


def _shards(folder: Path) -> list[Path]:
    return [path for path, _ in walk(folder) if is_shard(path) and path.name not in METADATA]


def _read_shards(folder: Path, label: str, options: TableOptions | None) -> list[Figure]:
    """The figures of all Parquet files and WebDataset shards below a folder, whose names may give their splits."""
    if not (shards := _shards(folder)):
        raise FigclsError(f"{folder} holds no images. For a manifest, give the file itself.")
    splits, figures = _splits_of(shards), []
    for shard in shards:
        for figure in read_manifest(shard, label, options):
            figure.split = figure.split or splits.get(shard)
            figures.append(figure)
    return figures


def _with_metadata(figures: list[Figure], table: Path, label: str, options: TableOptions | None) -> list[Figure]:
    """The figures of a folder, those that `table` lists with its columns. The folders give whatever it does not."""
    try:
        listed = [figure for figure in read_manifest(table, label, options) if figure.image]
    except NotAManifestError:
        listed = []
    if not any(isinstance(row.image, Path) and row.image.exists() for row in listed):
        log.warning(f"{table} names none of the images in its folder, so it is not used.")
        return figures
    log.info(f"Reading the columns of {table}.")
    present = {figure.image: figure for figure in figures}
    has_labels = column_key(label) != "label" or find_column(listed[0].columns, "label", "class", "class_name")
    for row in listed:
        found = present.get(row.image) or Figure(row.id, split=split_named(table.parent.name))
        row.id = row.id if row.columns.get("id") else found.id
        row.split, row.label = row.split or found.split, row.label if has_labels else found.label
    unlisted = present.keys() - {row.image for row in listed}
    for image in unlisted if has_labels else ():
        if isinstance(image, Path) and image.is_relative_to(table.parent):
            present[image].label = None
    return [figure for figure in figures if figure.image in unlisted] + listed


def _note_unlisted(present: list[Figure], listed: list[Figure], manifest: Path) -> None:
    known = {str(figure.image) for figure in listed} | {figure.columns.get("parent") for figure in listed}
    if unlisted := [figure.id for figure in present if str(figure.image) not in known]:
        log.warning(
            f"{manifest} does not list {len(unlisted):,} of the images in its folder, such as {unlisted[0]}, "
            "so they are left out. Add them to it, or move it away to read the folder itself."
        )


def require_labels(figures: Sequence[Figure], sources: Sequence[str | Path], label: str) -> None:
    """Make figures ready to train or score on: those set aside lose their label and split, and some must have a label.

    A figure that is set aside keeps its row, with the label that was typed there, in every table that is written.
    """
    if aside := [figure for figure in figures if figure.skip]:
        log.warning(f"Set aside by the column 'skip', so neither trained on nor scored: {len(aside):,} of the rows.")
    for figure in aside:
        if column_key(label) == "label":
            figure.columns.setdefault("label", figure.label or "")
        figure.label = figure.split = None
    if all(figure.label is None for figure in figures):
        raise FigclsError(
            f"No figure in {', '.join(map(str, sources))} has a label. Put the images in one folder a class, or fill "
            f"the `{label}` column of a manifest (`figcls review` helps; `predicted` never counts as a label)."
        )
