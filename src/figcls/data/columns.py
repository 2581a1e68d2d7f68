"""The names of a table's columns: ours, the usual ones for the same things, and those that a model writes."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

COLUMNS = ("id", "image", "label", "caption", "fulltext", "fulltext_file", "group", "split")
"""The columns of a manifest. They are recognised however they are capitalised."""
ALIASES = {
    "image": ("filename", "file_name", "file", "path", "image_path", "filepath", "file_path", "image_file", "img"),
    "label": ("class", "class_name"),
    "caption": ("text",),
    "fulltext": ("full_text",),
}
"""Other names, each of which counts only where the table lacks ours."""
GROUPING = re.compile(r"(patient|subject|case|study|article|doi|pmc|pmcid|pmid)(id|instanceuid|uid|no|number|name)?")
"""Columns whose equal values mark related figures, by their names less all but the letters."""

ANSWERS = ("predicted", "confidence", "unfamiliar", "doubtful_cut", "error", "out_of_fold")
"""A model's answer for one figure."""
MODEL_COLUMNS = (*ANSWERS, "fingerprint", "split_group", "label_probability", "suspicion")
"""All that `predict`, `train` and `evaluate` add to a manifest."""
SORTED_BY = "sorted_by"
"""Where `figcls sort` names its model. It passes into `labels.csv`, and tells training what to correct."""
BEST_CLASS = "best_class"
"""Where `figcls export` puts a person's label or, failing that, a model's answer."""
PROBABILITY = "probability_"
"""Before a class's name, the column of its probability."""


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The form in which column names are compared."""
    return "_".join(name.casefold().replace("-", " ").split())


def find_column(names: Collection[str], *wanted: str) -> str | None:
    """The first of `wanted` that is among `names`, as it is spelled there."""
    return _find_column(tuple(names), wanted)


@lru_cache(maxsize=1024)  # each row of a table asks again
def _find_column(names: tuple[str, ...], wanted: tuple[str, ...]) -> str | None:
    keys = {column_key(name): name for name in names} | {name: name for name in names}
    return next((keys[key] for name in wanted for key in (name, column_key(name)) if key in keys), None)


def grouping_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if GROUPING.fullmatch(re.sub("[^a-z]", "", name.lower()))]


def is_from_model(names: Collection[str]) -> bool:
    """Whether a table with these columns holds a model's answers. In any other, `confidence` is the user's own."""
    return "predicted" in names and "confidence" in names


def model_columns(names: Collection[str]) -> list[str]:
    """Those of a table's columns that a model wrote."""
    if not is_from_model(names):
        return []
    later = list(names)[list(names).index("predicted") :]
    return [name for name in names if name in MODEL_COLUMNS or (name.startswith(PROBABILITY) and name in later)]


def without_answers(row: dict[str, str]) -> dict[str, str]:
    """A row with room for a model's columns. An earlier model's go, and one of the user's gets `input_` before it."""
    if row.keys().isdisjoint(MODEL_COLUMNS):
        return row
    kept, dropped = {}, model_columns(row) + ["error"] * ("figure_label" in row)  # `extract` writes those two
    for name, cell in row.items():
        if name in dropped:
            continue
        while name in MODEL_COLUMNS or (name in kept):
            name = f"input_{name}"
        kept[name] = cell
    return kept
