from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Articles, Cluster, Device, Overwrite, UseCache, out_option
from figcls.runtime.runs import PRETRAINED
from figcls.runtime.startup import loading


def sort(
    sources: Articles,
    out: Annotated[Path, out_option("The folder for the panels, their manifest.csv and review.html.")],
    model: Annotated[str, typer.Option(metavar="RUN", help="A run folder of your own.")] = PRETRAINED,
    overwrite: Overwrite = False,
    device: Device = "auto",
    cache: UseCache = True,
    cluster: Cluster = None,
) -> None:
    """Cut the figures of articles into panels, and say what each panel shows."""
    from figcls.curation.sort import sort

    print(sort(sources, out, model, overwrite, device, cache, cluster, loading))
