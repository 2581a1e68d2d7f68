"""The figures that a model learned from. The model itself does not hold them, as their ids may name patients."""

from pathlib import Path

import yaml

from figcls.data.figure import Figure
from figcls.data.labels import unify_labels
from figcls.data.sources.manifest import read_manifest
from figcls.errors import FigclsError
from figcls.runtime.runs import ARTICLES, SHIPPED


def training_figures(model: Path) -> tuple[list[Figure], str]:
    """Those of the run around the folder `model`, and its `data.group`. There are none if its files are gone.

    For the shipped model, there is one stand-in for each article.
    """
    if model == SHIPPED:
        articles = (model / ARTICLES).read_text("utf-8").split()
        return [Figure(name, group=name, columns={"doi": name}) for name in articles], "auto"
    try:
        data = yaml.safe_load((model.parent / "config.yaml").read_bytes())["data"]
        figures = read_manifest(model.parent / "predictions.csv", data["label"])
        trained = [figure for figure in figures if figure.label and figure.split in ("train", "val")]
        unify_labels(trained)
        return trained, data.get("group", "auto")
    except (FigclsError, OSError, yaml.YAMLError, LookupError, TypeError):
        return [], "auto"
