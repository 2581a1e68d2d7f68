from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Column, Encoding, Overwrite, Sources, out_option


def review(
    sources: Sources,
    out: Annotated[Path | None, out_option("The page. By default the one beside the source, or review.html.")] = None,
    sample: Annotated[int | None, typer.Option(min=1, help="Show a random sample, to label as a test split.")] = None,
    label: Annotated[str, typer.Option(help="The column that holds the labels.")] = "label",
    labels: Annotated[
        str,
        typer.Option(metavar="FILE", help="An earlier labels.csv to take in, or none. By default one that is near."),
    ] = "auto",
    compare: Annotated[int, typer.Option(min=0, help="The most pictures to cluster and compare by look.")] = 5000,
    seed: Annotated[int, typer.Option(min=0, help="Of the sample.")] = 0,
    overwrite: Overwrite = False,
    class_folders: Annotated[bool, typer.Option("--class-folders", help="Take folders' names as labels.")] = False,
    image_column: Column = None,
    caption_column: Column = None,
    fulltext_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Write an offline page for labelling figures and correcting predictions."""
    from figcls.curation.review import review
    from figcls.curation.review.command import default_page
    from figcls.data.sources.manifest import TableOptions

    options = TableOptions(image_column, caption_column, fulltext_column, encoding)
    out = out or default_page(sources)
    earlier = None if labels == "none" else labels
    print(review(sources, out, sample, label, seed, overwrite, class_folders, options, None, earlier, compare))
