"""The manifest that the page saves, less the person's answers, which `assets/save.js` fills in."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Sequence

from figcls.data.columns import column_key, model_columns
from figcls.data.figure import Figure
from figcls.data.sources.manifest import manifest_columns, manifest_row
from figcls.runtime.hashing import hash_json


def packed_manifest(figures: Sequence[Figure], label: str) -> str:
    """Every row, with absolute paths, as JSON in gzip in base64. The page unpacks it only to save.

    A model's columns are left out, as they would be stale after the next training. `error` stays: it says why
    a row has no figure.
    """
    columns = manifest_columns(figures)
    stale = set(model_columns(columns)) - {"error"}
    columns = [column for column in columns if column not in stale]
    if label not in columns:
        label = next(column for column in columns if column_key(column) == column_key(label))
    rows = (manifest_row(figure, None) | {label: figure.label or ""} for figure in figures)
    table = {"label": label, "columns": columns, "rows": [[row.get(column, "") for column in columns] for row in rows]}
    return base64.b64encode(gzip.compress(json.dumps(table).encode(), compresslevel=4, mtime=0)).decode()


def row_keys(figures: Sequence[Figure]) -> list[str]:
    """A name for each row in the browser's storage, which it keeps from one round's file to the next."""
    seen: Counter[tuple[str, str]] = Counter()
    keys = []
    for figure in figures:
        name = str(figure.image or figure.caption), figure.id
        keys.append(short_hash(name, seen[name]))
        seen[name] += 1
    return keys


def short_hash(*values: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hash_json(values, 14)
