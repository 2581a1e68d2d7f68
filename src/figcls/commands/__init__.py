"""The `figcls` command, with one file for each of its own. Each imports its machinery only when it is run."""

import sys
from typing import Annotated

import typer

import figcls
from figcls.commands.compare import compare
from figcls.commands.evaluate import evaluate
from figcls.commands.export import export
from figcls.commands.extract import extract
from figcls.commands.predict import predict
from figcls.commands.review import review
from figcls.commands.sort import sort
from figcls.commands.train import train
from figcls.runtime.console import enable_output, plain_errors
from figcls.runtime.startup import keep_to_quota, print_any_name

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (sort, train, predict, evaluate, compare, extract, review, export):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"figcls {figcls.__version__}")
        raise typer.Exit


@app.callback()
def _figcls(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Tell what kind of picture a biomedical figure is."""


def main() -> None:
    if sys.argv[1:2] == ["train"]:  # its arguments are Hydra's
        train()
        return
    enable_output()
    keep_to_quota()
    print_any_name()
    with plain_errors():
        app()
