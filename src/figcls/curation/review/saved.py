"""The manifest that the page saves, less the person's answers, which `assets/save.js` fills in."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from figcls.data.columns import find_column, model_columns
from figcls.data.figure import Figure
from figcls.data.flags import SKIP
from figcls.data.images.crops import split_crop
from figcls.data.sources.manifest import manifest_columns, manifest_row
from figcls.runtime.hashing import hash_json


def packed_manifest(figures: Sequence[Figure], label: str) -> str:
    """Every row, with absolute paths, as JSON in gzip in base64. The page unpacks it only to save.

    Panels share most of their cells, so each text is held once, and a row is a list of positions among the texts.
    A model's columns are left out, as they would be stale after the next training. `error` stays: it says why
    a row has no figure.
    """
    columns = manifest_columns(figures)
    stale = set(model_columns(columns)) - {"error"}
    columns = [column for column in columns if column not in stale]
    label, texts, rows = find_column(columns, label) or label, dict[str, int](), []
    for figure in figures:
        row = manifest_row(figure, None) | {label: figure.label or ""}
        rows.append([texts.setdefault(row.get(column, ""), len(texts)) for column in columns])
    table = {"label": label, "skip": find_column(columns, SKIP) or SKIP, "columns": columns, "texts": list(texts)}
    packed = json.dumps(table | {"rows": rows}, separators=(",", ":")).encode()
    return base64.b64encode(gzip.compress(packed, compresslevel=4, mtime=0)).decode()


def row_keys(figures: Sequence[Figure]) -> list[str]:
    """A name for each row in the browser's storage, which it keeps from one round's file to the next.

    A person's own box has the name that `assets/work.js` gave it when she drew it.
    """
    seen: Counter[object] = Counter()
    keys = []
    for figure in figures:
        whole, box = split_crop(figure.image) if isinstance(figure.image, Path) else (None, None)
        if whole and box and (key := f"{parent_key(whole, figure)}:{','.join(map(str, box))}") not in seen:
            seen[key] += 1
            keys.append(key)
            continue
        name = str(figure.image or figure.caption), figure.id
        keys.append(short_hash(name, seen[name]))
        seen[name] += 1
    return keys


def parent_key(parent: Path, panel: Figure) -> str:
    """A name for a whole figure. Two articles may print the same picture, and its panels then belong to each."""
    return short_hash(str(parent), panel.group)


def short_hash(*values: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hash_json(values, 14)
