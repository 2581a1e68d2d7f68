"""WebDataset shards: tar files in which a figure is its picture, its columns as JSON, and its class's number."""

import io
import json
import tarfile
from pathlib import Path
from typing import Any

from figcls.curation.export.formats import layout
from figcls.curation.export.selection import Selection
from figcls.data.columns import BEST_CLASS

EXAMPLE = """\
from glob import glob

import webdataset

shards = sorted(glob("FOLDER/data/{split}-*.tar"))
figures = webdataset.WebDataset(shards, shardshuffle=False).decode("pil").to_tuple("{extension}", "cls", "json")
image, number, columns = next(iter(figures))  # the number of `best_class`, or -1 if there is none"""


def write_webdataset(chosen: Selection, folder: Path) -> layout.Layout:
    numbers = {name: number for number, name in enumerate(chosen.class_names)}
    (folder / "data").mkdir()
    for split in chosen.splits:
        # Readers expect every sample to have the same extensions.
        for number, shard in layout.pieces(chosen.samples(split, one_extension=True), *layout.SHARD):
            with tarfile.open(folder / "data" / f"{split}-{number:05}.tar", "w") as tar:
                for key, record, picture, extension in shard:
                    _add(tar, f"{key}.{extension}", picture)
                    _add(tar, f"{key}.json", json.dumps(record, ensure_ascii=False).encode())
                    _add(tar, f"{key}.cls", b"%d" % numbers.get(record[BEST_CLASS], -1))
    files = {split: f"data/{split}-*.tar" for split in chosen.splits}
    features = _typed({extension: "image", "cls": "int64", "__key__": "string", "__url__": "string"})
    features.append({"name": "json", "struct": _typed(chosen.columns.types)})
    return layout.Layout(files, EXAMPLE.format(split=next(iter(files)), extension=extension), features)


def _typed(types: dict[str, str]) -> list[dict[str, Any]]:
    return [{"name": name, "dtype": kind} for name, kind in types.items()]


def _add(tar: tarfile.TarFile, name: str, content: bytes) -> None:
    """With no owner or time, which would tell of the machine and make equal exports differ."""
    member = tarfile.TarInfo(name)
    member.size = len(content)
    tar.addfile(member, io.BytesIO(content))
