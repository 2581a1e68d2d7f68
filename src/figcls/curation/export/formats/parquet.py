"""Parquet files as Hugging Face's `datasets` writes them: pictures inside, and classes as numbers with their names."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from figcls.curation.export.formats import layout
from figcls.curation.export.records import Record
from figcls.curation.export.selection import Sample, Selection
from figcls.data.columns import BEST_CLASS

ROW_GROUP = 100, 2**24
"""The rows and bytes that are in memory at a time, here and in a reader."""
EXAMPLE = """\
from datasets import load_dataset

figures = load_dataset("FOLDER", split="{split}")
image, credit = figures[0]["image"], figures[0]["credit"]"""


def write_parquet(chosen: Selection, folder: Path) -> layout.Layout:
    # A model's answer that a person corrected may be of no exported class. It comes last, so that the numbers agree.
    names = chosen.class_names
    classes = {"label": names, BEST_CLASS: names, "predicted": names + sorted(chosen.predicted - set(names))}
    numbers = {column: {name: number for number, name in enumerate(own)} for column, own in classes.items() if own}
    types = {"image": "image"} | chosen.columns.types | dict.fromkeys(numbers, "int64")
    features: dict[str, Any] = {name: {"_type": "Value", "dtype": kind} for name, kind in types.items()}
    features |= {"image": {"_type": "Image"}} | {
        name: {"_type": "ClassLabel", "names": classes[name]} for name in numbers
    }

    def row(sample: Sample) -> Record:
        image = {"bytes": sample.picture, "path": f"{sample.key}.{sample.extension}"}
        return sample.record | {name: own.get(sample.record[name]) for name, own in numbers.items()} | {"image": image}

    (folder / "data").mkdir()
    for split in chosen.splits:
        for number, shard in layout.pieces(chosen.samples(split), *layout.SHARD):
            with parquet_file(folder / "data" / f"{split}-{number:05}.parquet", types, features) as write:
                for _, group in layout.pieces(shard, *ROW_GROUP):
                    write([*map(row, group)])
    files = {split: f"data/{split}-*.parquet" for split in chosen.splits}
    return layout.Layout(files, EXAMPLE.format(split=next(iter(files))))


@contextmanager
def parquet_file(
    path: Path, types: dict[str, str], features: dict[str, Any] | None = None
) -> Iterator[Callable[[list[Record]], None]]:
    """Give the function that writes one row group. `features` describe the columns to Hugging Face."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    image = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    fields = {name: image if kind == "image" else pa.type_for_alias(kind) for name, kind in types.items()}
    schema = pa.schema(fields, {"huggingface": json.dumps({"info": {"features": features}})} if features else None)
    with path.open("wb") as file, ParquetWriter(file, schema, write_statistics=False) as writer:
        yield lambda rows: writer.write_table(pa.Table.from_pylist(rows, schema))
