from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Articles, Cluster, Overwrite, out_option


def extract(
    sources: Articles,
    out: Annotated[Path, out_option("The folder for the figures and their manifest.csv.")],
    panels: Annotated[bool, typer.Option("--panels", help="Split compound figures into their panels.")] = False,
    overwrite: Overwrite = False,
    cluster: Cluster = None,
) -> None:
    """Collect the figures of articles, with their captions and text."""
    from figcls.curation.extract import extract

    print(summary := extract(sources, out, panels=panels, overwrite=overwrite, cluster=cluster))
    if not +summary.read:
        raise typer.Exit(1)
