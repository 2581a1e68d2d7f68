"""Check a command's settings and read the data they name, before anything slow is imported."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from figcls.console import log
from figcls.data.columns import find_column
from figcls.data.figure import Figure
from figcls.data.manifest import TableOptions
from figcls.errors import FigclsError
from figcls.runs import describe_model

LIMITS = {  # setting: its types, and its least and greatest value
    "seed": (int, 0, 2**32 - 1),
    "folds": (int, 2, 1000),
    "working_size": (int | None, 8, 4096),
    "network_size": (int, 32, 2048),
    "predict_unlabelled": (int, 0, 10**9),
    "data.test_share": (int | float, 0, 0.9),
    "data.val_share": (int | float, 0, 0.9),
}
SWITCHES = ("overwrite", "transductive", "view.trim", "analysis.selection", "analysis.k_fold", "analysis.ablation")


def check_settings(config: dict[str, Any]) -> None:
    flat = config | {
        f"{group}.{key}": value for group in ("data", "view", "analysis") for key, value in config[group].items()
    }
    for name, (kind, least, greatest) in LIMITS.items():
        value = flat[name]
        if not isinstance(value, kind) or (value is not None and not least <= value <= greatest):
            raise FigclsError(f"{name} must be a number from {least} to {greatest}, not {value!r}.")
    for name in SWITCHES:
        if not isinstance(flat[name], bool):
            raise FigclsError(f"{name} must be true or false, not {flat[name]!r}.")
    if config["view"]["fit"] not in ("stretch", "pad"):
        raise FigclsError("view.fit must be stretch or pad.")
    if config["analysis"]["leave_one_out"] not in (None, "sample", "group"):
        raise FigclsError("analysis.leave_one_out must be sample or group.")
    if config["fit"] and any(config["analysis"].values()):
        raise FigclsError("The analyses refit a model many times, so they are for the closed-form experiments only.")


def read_data(data: dict[str, Any]) -> list[Figure]:
    """The figures that the `data` settings name."""
    from figcls.data.sources import read_figures, read_imageclef2016

    if not data["path"] and data["layout"] != "auto":
        raise FigclsError(f"data={data['layout']} needs data.path, the folder that holds its files.")
    if not data["path"]:
        from figcls.data.demo import demo_manifest

        log.warning("No data.path is given, so this run uses the drawn demo set. Its scores are synthetic.")
        return read_figures(demo_manifest())
    paths = [str(path) for path in data["path"]] if isinstance(data["path"], list) else [str(data["path"])]
    options = TableOptions(data["image"], data["caption"], data["fulltext"], data["encoding"])
    imageclef = data["layout"] == "imageclef2016"
    figures = read_imageclef2016(paths) if imageclef else read_figures(paths, data["label"], options)
    return _require_labels(figures, paths, data["label"])


def read_labelled(
    sources: Sequence[Path], label: str | None, options: TableOptions, model: Path
) -> tuple[list[Figure], str]:
    """The figures to score the model in the folder `model` on, and the name of their label column.

    That is `label`, or else the column that the model was trained on, if the data has it.
    """
    from figcls.data.sources import read_figures

    classes, trained = describe_model(model)
    figures = read_figures(sources, label or "label", options, classes)
    if label is None and trained != "label" and find_column(figures[0].columns, trained):
        figures, label = read_figures(sources, trained, options, classes), trained
    return _require_labels(figures, sources, label or "label"), label or "label"


def _require_labels(figures: list[Figure], sources: Sequence[str | Path], label: str) -> list[Figure]:
    if all(figure.label is None for figure in figures):
        raise FigclsError(
            f"No figure in {', '.join(map(str, sources))} has a label. Put the images in one folder a class, or fill "
            f"the `{label}` column of a manifest (`figcls review` helps; `predicted` never counts as a label)."
        )
    return figures
