"""Read figures from whatever the user points at."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from figcls.console import log
from figcls.data import imageclef
from figcls.data.figure import SPLITS, Figure
from figcls.data.folders import read_folder
from figcls.data.formats import is_image
from figcls.data.manifest import NotAManifestError, read_manifest
from figcls.data.tables import column_key
from figcls.errors import FigclsError

Paths = str | Path | Sequence[str | Path]

MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.jsonl")
"""A folder that holds one of these stands for it."""


def read_figures(paths: Paths, label: str = "label") -> list[Figure]:
    """The figures of one or more folders, manifests, image files and ImageCLEF collections, in that order.

    `label` names the column of labels in a manifest.
    """
    if column_key(label) == "predicted":
        raise FigclsError("'predicted' holds a model's guesses, which are never labels. Confirm them into 'label'.")
    sources = _existing(paths)
    collection = [path for path in sources if not _manifest_of(path) and imageclef.is_imageclef(path)]
    if collection:
        collection += [
            path
            for path in sources
            if path not in collection and not _manifest_of(path) and imageclef.holds_articles(path)
        ]
    # `train/` and `test/` given side by side mean what they would mean inside one folder.
    named = {path: SPLITS[path.stem.lower()] for path in sources if path.stem.lower() in SPLITS and not is_image(path)}
    figures = []
    for path in sources:
        if path in collection:
            found = imageclef.read_imageclef(collection) if path == collection[0] else []
        else:
            found = _read_source(path, label)
        if column_key(label) != "label" and any(figure.label and not figure.columns for figure in found):
            raise FigclsError(f"{path} is not a manifest, so it has no column '{label}' to take labels from.")
        if len(set(named.values())) > 1:
            for figure in found:
                figure.split = figure.split or named.get(path)
        figures += found
    _tell_ids_apart(figures)
    _note_similar_labels(figures)
    return figures


def read_imageclef2016(paths: Paths) -> list[Figure]:
    """The paper's training set (ImageCLEF 2016's and all of 2013) and its test set, from the folders that hold them."""
    return imageclef.read_imageclef(_existing(paths), as_paper=True)


def _existing(paths: Paths) -> list[Path]:
    given = [paths] if isinstance(paths, str | Path) else list(paths)
    if not given or "" in given:
        raise FigclsError("No data is named. Give a folder of images or a manifest.")
    found = [Path(str(path)).expanduser().absolute() for path in given]
    for path in found:
        if not path.exists():
            raise FigclsError(f"{path} does not exist. Give a folder of images or a manifest.")
    # A link to a file keeps its own name and folder, as that is what a manifest's paths start from.
    return list(dict.fromkeys(path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in found))


def _manifest_of(folder: Path) -> Path | None:
    return next((folder / name for name in MANIFESTS if (folder / name).is_file()), None)


def _read_source(path: Path, label: str) -> list[Figure]:
    if not path.is_dir():
        return [Figure(path.name, path)] if is_image(path) else read_manifest(path, label)
    figures = read_folder(path)
    if manifest := _manifest_of(path):
        try:
            listed = read_manifest(manifest, label)
        except NotAManifestError as error:  # Downloads often come with a file of this name.
            log.warning(f"{error} The folder is read without it.")
        else:
            log.info(f"Reading the figures that {manifest} lists.")
            _note_unlisted(figures, listed, manifest)
            return listed
    if not figures:
        raise FigclsError(f"{path} holds no images. For a manifest, give the file itself.")
    return figures


def _note_unlisted(present: list[Figure], listed: list[Figure], manifest: Path) -> None:
    known = {str(figure.image) for figure in listed} | {figure.columns.get("parent") for figure in listed}
    if unlisted := [figure.id for figure in present if str(figure.image) not in known]:
        log.warning(
            f"{manifest} does not list {len(unlisted):,} of the images in its folder, such as {unlisted[0]}, "
            "so they are left out. Add them to it, or move it away to read the folder itself."
        )


def _tell_ids_apart(figures: list[Figure]) -> None:
    """Two folders may each hold `CT/1.png`. Such figures go by their whole path; a manifest's ids are the user's."""
    counts = Counter(figure.id for figure in figures)
    for figure in figures:
        if counts[figure.id] > 1 and figure.image and not figure.columns.get("id"):
            figure.id = str(figure.image)


def _note_similar_labels(figures: list[Figure]) -> None:
    spellings = defaultdict(list)
    for label in sorted({figure.label for figure in figures if figure.label}):
        spellings[label.casefold()].append(f"'{label}'")
    for labels in spellings.values():
        if len(labels) > 1:
            log.warning(f"The labels {' and '.join(labels)} differ only in case, and count as different classes.")
