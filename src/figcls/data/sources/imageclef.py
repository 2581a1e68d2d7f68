"""The ImageCLEF 2013 modality and 2016 subfigure collections, laid out as their participants keep them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from figcls.data.figure import Figure
from figcls.data.images.formats import is_image
from figcls.data.sources.imageclef_text import CODES, add_text, bare_id, read_captions, read_labels
from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.files import entries, is_folder, walk

TRAIN_2016, TEST_2016 = "SubfigureClassificationTraining2016", "SubfigureClassificationTest2016"
TRAIN_2013, TEST_2013 = "ImageCLEF2013TrainingSet", "ImageCLEFTestSetGROUNDTRUTH"
SETS = (TRAIN_2016, TRAIN_2013, TEST_2013, TEST_2016)

PART = re.compile(rf"({'|'.join(SETS)})([-_ ]?GT)?(\.csv|\.tsv|\.txt)?", re.IGNORECASE)
"""The name of a set's folder of images or of its file of labels."""
CAPTIONS = re.compile(r"CompoundFigureDetection(Training|Test)2016[-_ ]?Captions\.(csv|tsv|txt)", re.IGNORECASE)


def is_imageclef(path: Path) -> bool:
    """Whether `path` is a part of the collections, or holds one at most two folders down."""
    return bool(CAPTIONS.fullmatch(path.name)) or any(PART.fullmatch(found.name) for found in _contents(path, 2))


def holds_articles(path: Path) -> bool:
    """Whether `path` is an XML file of articles or a folder of such files, judged by the first."""
    if not (first := next(filter(_is_xml, _contents(path)), None)):
        return False
    with first.open("rb") as file:
        return b"<article" in file.read(4096)


def read_imageclef(paths: Sequence[Path], as_paper: bool = False) -> list[Figure]:
    """The figures of all sets in `paths`, with the captions and articles that lie there or beside a set.

    With a set of 2016, all of 2013 is for training, as in the paper. Without any test set, no split is given.
    """
    contents = [found for path in paths for found in _contents(path)]
    parts = defaultdict(list)
    for path in dict.fromkeys(contents):
        if name := _set_of(path):
            parts[name].append(path)
    if as_paper:
        _check_complete(parts, paths)
    beside = [Path(entry) for path in paths if _set_of(path) for entry in entries(path.parent)]
    test = TEST_2016 if TEST_2016 in parts or TRAIN_2016 in parts else TEST_2013

    figures = []
    for name in filter(parts.__contains__, SETS):
        split = None if test not in parts else "test" if name == test else "train"
        for figure in _read_set({*parts[name], *(path for path in beside if _set_of(path) == name)}):
            figure.split = split
            figure.group = figure_id(figure.id) if name in (TRAIN_2016, TEST_2016) else figure.id
            figures.append(figure)
    if not figures:
        raise FigclsError(f"{', '.join(map(str, paths))} holds no ImageCLEF figures. Are the archives unpacked?")

    files = list(dict.fromkeys(contents + beside))
    captions = {key: text for path in files if CAPTIONS.fullmatch(path.name) for key, text in read_captions(path)}
    add_text(figures, captions, list(filter(_is_xml, files)))
    if as_paper:
        _note_gaps(figures)
    return figures


def figure_id(panel: str) -> str:
    """The id of the compound figure that a panel of 2016 was cut from."""
    for pattern, figure in (
        (r"(.+)-\d+(\.\d{3})", r"\1\2"),  # IJBI2010-535329-1.015
        (r"([A-Za-z]+\d{4}-\d+)-(\d{3})-\d+", r"\1.\2"),  # DRP2011-927852-001-2
        (r"(.+)[-_]\d+", r"\1"),
    ):
        if match := re.fullmatch(pattern, panel):
            return match.expand(figure)
    return panel


def _is_xml(path: Path) -> bool:
    return path.suffix.lower() in (".xml", ".nxml") and path.is_file()


def _set_of(path: Path) -> str | None:
    match = PART.fullmatch(path.name)
    return next(name for name in SETS if name.lower() == match[1].lower()) if match else None


def _contents(path: Path, depth: int = 6) -> Iterator[Path]:
    """`path` and what lies in it that could be a part or an article, without entering the sets themselves."""
    yield path
    if depth and path.is_dir() and not _set_of(path):
        for entry in entries(path):
            if is_folder(entry) or entry.name.lower().endswith(("xml", ".csv", ".tsv", ".txt")):
                yield from _contents(path / entry.name, depth - 1)


def _read_set(parts: set[Path]) -> list[Figure]:
    """One set's figures. The same panel may be in a flat folder, a class folder and a file of labels."""
    figures: dict[str, Figure] = {}
    folders = sorted(path for path in parts if path.is_dir())
    label_files = sorted(parts.difference(folders))
    for folder in folders:
        for path, names in walk(folder):
            if PART.fullmatch(path.name):
                label_files.append(path)
            elif is_image(path):
                figure = figures.setdefault(bare_id(path.name), Figure(bare_id(path.name), path))
                codes = [name.upper() for name in names[:-1] if name.upper() in CODES]
                figure.label = codes[-1] if codes else figure.label
    for path in label_files:
        for panel, code in read_labels(path):
            # A listed panel without a picture stays, so that it is reported and counted.
            figures.setdefault(panel, Figure(panel, folders[0] / f"{panel}.jpg" if folders else None)).label = code
    return [figures[panel] for panel in sorted(figures) if figures[panel].label != "COMP"]


def _check_complete(parts: dict[str, list[Path]], paths: Sequence[Path]) -> None:
    where = ", ".join(map(str, paths))
    missing = [name for name in SETS if name not in parts]
    if TRAIN_2016 in missing or TEST_2016 in missing:
        raise FigclsError(
            f"The paper's data is incomplete: {where} lacks {', '.join(missing)}. "
            "Set data.path to the folder that holds the unpacked ImageCLEF archives."
        )
    if missing:
        log.warning(f"The paper also trains on {' and '.join(missing)}, which {where} lacks.")


def _note_gaps(figures: list[Figure]) -> None:
    for split in ("train", "test"):
        chosen = [figure for figure in figures if figure.split == split]
        gaps = {
            f"label ({TEST_2016}GT.csv, or class folders)": sum(not f.label for f in chosen),
            "image": sum(not f.image for f in chosen),
            "caption (CompoundFigureDetection*2016-Captions.csv, or article XML)": sum(not f.caption for f in chosen),
            "full text (article XML)": sum(not (f.fulltext or f.fulltext_file) for f in chosen),
        }
        for what, count in gaps.items():
            if count:
                log.warning(f"{count:,} of the {len(chosen):,} ImageCLEF {split} figures have no {what}.")
