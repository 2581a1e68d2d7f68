"""Read the figures that the `data` settings name."""

from figcls.data.drawn import drawn_examples
from figcls.data.figure import Figure
from figcls.data.sources import read_figures, read_imageclef2016, require_labels
from figcls.data.sources.manifest import TableOptions
from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.training.settings import Data


def read_data(data: Data) -> list[Figure]:
    if not data.path and data.layout != "auto":
        raise FigclsError(f"data={data.layout} needs data.path, the folder that holds its files.")
    if not data.path:
        from figcls.data.demo import demo_manifest

        log.warning("No data.path is given, so this run uses the drawn demo set. Its scores are synthetic.")
        return read_figures(demo_manifest())
    paths = data.path if isinstance(data.path, list) else [data.path]
    options = TableOptions(data.image, data.caption, data.fulltext, data.encoding)
    figures = read_figures(paths, data.label, options) if data.layout == "auto" else read_imageclef2016(paths)
    require_labels(figures, paths, data.label)
    if all(figure.split == "test" for figure in figures if figure.label):
        raise FigclsError(
            "There is nothing to train on: every labelled figure is in the test split. Label some other figures. "
            "To score a model without training, use `figcls evaluate pretrained FILE`, or name a run of yours there."
        )
    return figures + (drawn_examples(data.drawn) if data.drawn else [])
