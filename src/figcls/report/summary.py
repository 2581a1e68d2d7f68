"""The short result tables that commands print."""

from collections.abc import Iterable, Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from figcls.report import tables
from figcls.report.wording import caveats, cell, one_line


def print_summary(metrics: Mapping[str, Any]) -> None:
    """Print the scores of `write_results` on standard output."""
    title = metrics["experiment"] + (" on synthetic data" if metrics["synthetic"] else "")
    print_table(title, tables.scores(metrics), caveats(metrics), text_columns={"Split"})


def print_table(title: str, rows: tables.Rows, remarks: Iterable[str], text_columns: set[str]) -> None:
    """Print rows and remarks. Long text is folded, and numbers are never cut."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 200)  # a log file has no edge to fold at

    def printable(text: str) -> str:
        if not console.encoding.startswith("utf"):  # as in a pipe on Windows, where a minus sign would be lost
            text = text.replace("−", "-").replace("–", "-")
        return one_line(text)

    console.print(printable(title), style="bold")
    if rows:
        columns = [
            Column(name, overflow="fold") if name in text_columns else Column(name, justify="right", no_wrap=True)
            for name in rows[0]
        ]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in rows:
            table.add_row(*(printable(cell(value)) for value in row.values()))
        console.print(table)
    for remark in remarks:
        console.print(printable(remark), soft_wrap=True)
