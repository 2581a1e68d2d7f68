"""What every reader of articles gives. Absent values are empty."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class ArticleFigure:
    """One image of a figure."""

    hrefs: list[str]
    """The alternative files that show it, the preferred one first."""
    figure_id: str
    label: str
    caption: str
    licence: str | None
    """None if the figure has no permissions of its own, so that the article's hold."""


@dataclass(frozen=True)
class Article:
    doi: str
    pmcid: str
    licence: str
    retracted: bool
    fulltext: str
    figures: list[ArticleFigure]


class Reader(Protocol):
    """Reads one format."""

    suffixes: tuple[str, ...]

    def linked_files(self, data: bytes) -> list[str] | None:
        """The files that the document names, found quickly. None if it is not meant as an article of this format."""

    def read(self, data: bytes, name: str) -> list[Article]:
        """The articles in the file `name`, or a FigclsError that says what is wrong with it."""
