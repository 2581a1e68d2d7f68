"""The rows of a Parquet file or a WebDataset shard, each with the path of its picture in place of the picture."""

import tarfile
from collections.abc import Iterator
from itertools import count, groupby
from pathlib import Path, PurePosixPath
from typing import Any

from figcls.data.columns import column_key, find_column
from figcls.data.images.formats import SUFFIXES
from figcls.data.images.packed import TAR_ERRORS, is_parquet, open_parquet, tar_files
from figcls.data.tables import json_object
from figcls.errors import FigclsError

Record = dict[str, Any]

TEXT_FIELDS = {"cls": "label", "txt": "caption"}
"""WebDataset's usual extensions, and our columns for them."""


def shard_records(shard: Path, image: str | None) -> Iterator[Record]:
    """`image` names the column or extension of the pictures, where the user has chosen one."""
    try:
        yield from _parquet_records(shard, image) if is_parquet(shard) else _tar_records(shard, image)
    except ValueError as error:
        raise FigclsError(f"Cannot read {shard}: {error}.") from error
    except TAR_ERRORS as error:
        raise FigclsError(f"Cannot read {shard}: it is not a whole tar archive.") from error


def _parquet_records(shard: Path, image: str | None) -> Iterator[Record]:
    """A file with no column of pictures is a table like any other, whose cells may name files."""
    with open_parquet(shard) as file:
        schema = file.schema_arrow
        binary = [field.name for field in schema if "binary" in str(field.type)]
        column = find_column(binary, image) if image else find_column(binary, "image", *binary)
        if image and not column and binary and not find_column(schema.names, image):
            raise ValueError(f"it has no column '{image}'. Its pictures are in: {', '.join(binary)}")
        classes, rows = _class_names(schema.metadata or {}), count()
        wanted = [name for name in schema.names if name not in binary]
        if column and "path: " in str(schema.field(column).type):
            wanted.append(f"{column}.path")
        for batch in file.iter_batches(256, columns=wanted, use_threads=False):
            for record in batch.to_pylist():
                for name in classes.keys() & record.keys():
                    record[name] = classes[name].get(record[name])  # -1 stands for no label
                if column:
                    file_name = (record.pop(column, None) or {}).get("path")
                    record = _with_image(record, f"{shard.name}/{column}.{next(rows)}")
                    record |= {"image_name": file_name} if file_name else {}
                yield record


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Hugging Face stores a class as its number, and the names in the file's metadata."""
    features = (json_object(metadata.get(b"huggingface", b"")) or {}).get("info", {}).get("features") or {}
    return {
        name: dict(enumerate(feature["names"]))
        for name, feature in features.items()
        if isinstance(feature, dict) and "names" in feature and feature.get("_type") == "ClassLabel"
    }


def _tar_records(shard: Path, image: str | None) -> Iterator[Record]:
    """A row for each picture. Files whose names agree up to the first dot are one sample, and share their columns."""
    with tarfile.open(shard, "r:" if shard.suffix.lower() == ".tar" else "r:gz") as tar:
        files = ((PurePosixPath(name), member) for name, member in tar_files(tar))
        found = False
        for key, sample in groupby(files, key=lambda file: file[0].parent / file[0].name.partition(".")[0]):
            record: Record = {}
            pictures = []
            for name, member in sample:
                field = name.name.partition(".")[2].lower()
                if name.suffix.lower() in SUFFIXES and not name.name.startswith("."):
                    pictures += [name] if not image or field == image.lower() else []
                elif field in ("json", *TEXT_FIELDS) and (file := tar.extractfile(member)):
                    if field in TEXT_FIELDS:  # the JSON has the last word, as only it tells a label from a guess
                        record = {TEXT_FIELDS[field]: file.read().decode(errors="replace")} | record
                    elif (columns := json_object(file.read())) is not None:
                        record |= {
                            column_key(k) if column_key(k) in TEXT_FIELDS.values() else k: v for k, v in columns.items()
                        }
            for name in pictures:
                found = True
                yield {"key": str(key)} | _with_image(record, f"{shard.name}/{name}")
    if not found:
        raise ValueError(f"it holds no pictures{f' whose extension is {image}' if image else ''}")


def _with_image(record: Record, path: str) -> Record:
    return {"image": path} | {"input_image" if column_key(n) == "image" else n: cell for n, cell in record.items()}
