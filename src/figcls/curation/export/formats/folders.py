"""One folder a class, as torchvision's ImageFolder reads them.

The columns are in figures.csv for people, and in each split's metadata.parquet for Hugging Face and figcls. From a CSV
or JSONL file, Hugging Face would guess their types, and fail where a column begins with blanks.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from figcls.curation.export.formats import layout
from figcls.curation.export.formats.parquet import parquet_file
from figcls.curation.export.records import Record
from figcls.curation.export.selection import Selection
from figcls.data.columns import BEST_CLASS
from figcls.data.figure import split_named
from figcls.data.sources.folders import CONTAINERS, GUESSED, UNLABELLED
from figcls.data.tables import write_table
from figcls.runtime.files import JUNK

NO_CLASS = "unlabelled"
LONGEST = 50
"""Characters, of up to four bytes each. File systems allow 255 bytes."""
DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]")
"""Names that Windows keeps for itself."""
EXAMPLE = """\
from torchvision.datasets import ImageFolder

figures = ImageFolder("FOLDER/{top}")  # it numbers the folders that it finds there
image, number = figures[0]"""


def write_folders(chosen: Selection, folder: Path) -> layout.Layout:
    # A lone folder `train` would tell figcls that nothing may be held out for testing.
    tops = {"train": "images"} if list(chosen.splits) == ["train"] else {split: split for split in chosen.splits}
    rows = (row for split, top in tops.items() for row in _write_split(chosen, split, folder / top))
    write_table(folder / "figures.csv", rows, ["image", *chosen.columns.types])
    files = {split: f"{top}/**" for split, top in tops.items()}
    return layout.Layout(files, EXAMPLE.format(top=next(iter(tops.values()))))


def _write_split(chosen: Selection, split: str, top: Path) -> Iterator[Record]:
    """Write the pictures and their metadata, and give each one's row of figures.csv."""
    names = folder_names(chosen.class_names)
    top.mkdir()
    with parquet_file(top / "metadata.parquet", {"file_name": "string"} | chosen.columns.types) as write:
        for _, group in layout.pieces(chosen.samples(split), rows=1000):
            rows = []
            for key, record, picture, extension in group:
                own = names.get(record[BEST_CLASS], NO_CLASS)
                name = f"{own}/{key}{GUESSED * (record['class_source'] == 'model')}.{extension}"
                (top / own).mkdir(exist_ok=True)
                (top / name).write_bytes(picture)
                rows.append(record | {"file_name": name})
            write(rows)
            yield from (row | {"image": f"{top.name}/{row['file_name']}"} for row in rows)


def folder_names(classes: Iterable[str]) -> dict[str, str]:
    """A folder for each class, which every system can make and tell from the others, and no reader passes over."""
    stems = {name: _safe(name) for name in classes}
    names, taken = {}, set()
    for name in sorted(stems, key=lambda name: stems[name] != name):  # a name that is safe as it is stays so
        choices = (stems[name] + f" {number}" * (number > 1) for number in count(1))
        names[name] = next(choice for choice in choices if _folded(choice) not in taken)
        taken.add(_folded(names[name]))
    return names


def _safe(name: str) -> str:
    name = name.encode(encoding := sys.getfilesystemencoding(), "replace").decode(encoding)
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c in " -+(),&'" else "_" for c in name)
    stem = kept[:LONGEST].strip(" _")
    special = _folded(stem) in JUNK | UNLABELLED | CONTAINERS or DEVICE.fullmatch(stem.lower()) or split_named(stem)
    return f"class {stem}".strip() if special or not stem else stem


def _folded(name: str) -> str:
    """The name as macOS and Windows compare it."""
    return unicodedata.normalize("NFKC", name).upper().casefold()
