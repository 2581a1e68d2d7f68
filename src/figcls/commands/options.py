"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer


def home(path: str) -> Path:
    return Path(path).expanduser()


def out_option(help: str) -> typer.models.OptionInfo:
    return typer.Option("--out", "-o", help=help, parser=home, metavar="PATH")


Run = Annotated[str, typer.Argument(help="`pretrained`, or a run folder written by `figcls train`.", metavar="RUN")]
Sources = Annotated[list[Path], typer.Argument(help="Images, folders or manifests.", parser=home, metavar="DATA...")]
Articles = Annotated[
    list[Path], typer.Argument(help="PDFs, XML articles, archives of them, or images.", parser=home, metavar="INPUT...")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
UseCache = Annotated[bool, typer.Option(help="Keep features on disk, and use those that are there.")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Let a Dask cluster do the work: its scheduler's address, or its file."),
]
Column = Annotated[str | None, typer.Option(metavar="NAME", help="The manifest's column, if it has no usual name.")]
Encoding = Annotated[str | None, typer.Option(help="Of a manifest that is not Unicode, such as cp1251 or gbk.")]
