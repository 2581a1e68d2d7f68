"""What every reader of articles gives. Absent values are empty."""

from dataclasses import dataclass, field

from figcls.documents.licences import Licence
from figcls.errors import FigclsError
from figcls.runtime.boxes import Box

LOW_LETTERS = "acemnorsuvwxz"
"""Those that are only as high as an x."""


@dataclass(frozen=True)
class ArticleFigure:
    """One image of a figure. XML names its file, and a PDF holds its picture."""

    label: str
    caption: str
    mentions: str = ""
    figure_id: str = ""
    licence: Licence | None = None
    """None if the figure has no permissions of its own, so that the article's hold."""
    credit: str = ""
    """A line that says where it is from."""
    hrefs: list[str] = field(default_factory=list)
    """The alternative files that show it, the preferred one first."""
    picture: bytes | None = None
    """The content of an image file."""
    page: int | None = None
    """From 1."""
    box: Box | None = None
    """In points from the top left of the page as it is shown."""
    letters: tuple[tuple[str, Box], ...] = ()
    """The lone letters that a PDF prints within the picture, each with its box in shares of the picture's sides."""
    images: tuple[Box, ...] = ()
    """Likewise the images that the PDF places there."""
    bold: tuple[tuple[int, int], ...] = ()
    """The start and end of each stretch of `caption` in bold type, in which publishers set the panels' letters."""


@dataclass(frozen=True)
class Article:
    doi: str
    title: str
    authors: str
    """Parted by semicolons."""
    year: str
    licence: Licence
    fulltext: str
    figures: list[ArticleFigure]
    pmcid: str = ""
    retracted: bool = False


class DocumentError(FigclsError):
    """A document cannot be read. `cause` is a few words by which such files are counted."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message, cause)
        self.cause = cause

    def __str__(self) -> str:
        return str(self.args[0])
