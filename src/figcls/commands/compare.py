from pathlib import Path
from typing import Annotated

import typer

from figcls.commands.options import Overwrite, home, out_option
from figcls.runtime.outputs import check_file, free_name, result_file


def compare(
    runs: Annotated[list[Path], typer.Argument(help="Runs, or folders of runs.", parser=home, metavar="RUNS...")],
    out: Annotated[Path | None, out_option("The page with the table and chart. By default comparison.html.")] = None,
    by: Annotated[str, typer.Option(help="The figures to rank by: test, out_of_fold or val.")] = "test",
    overwrite: Overwrite = False,
) -> None:
    """Rank runs that were scored on the same figures."""
    from figcls.evaluation.comparison import compare
    from figcls.report.comparison import is_comparison, print_comparison, write_comparison

    out = out or (Path("comparison.html") if overwrite else free_name(Path("comparison.html")))
    check_file(out, overwrite, is_comparison)
    comparison = compare(runs, by)
    print_comparison(comparison)
    with result_file(out, overwrite, is_comparison) as file:
        write_comparison(comparison, file)
    print(f"Chart: {out}")
