"""Which rows a page shows, with their pictures, and why it cannot show the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from figcls.curation.review.pictures import Picture, read_pictures
from figcls.data.figure import Figure
from figcls.data.splits import in_sample
from figcls.errors import FigclsError

THUMBNAIL_PIXELS = 90e6
PARENT_PIXELS = 40e6

Causes = dict[int, str]
"""Why each of some rows is not shown."""


@dataclass(slots=True)
class Card:
    """One figure that is shown."""

    row: int
    picture: Picture | None
    parent: Picture | None
    """The whole figure that it is a panel of."""


def without_content(figures: Sequence[Figure]) -> Causes:
    """The rows with nothing to label. That of a broken article has neither picture nor text."""
    causes = {}
    for row, figure in enumerate(figures):
        error = figure.columns.get("error", "").strip()
        if figure.image is None and (error or not (figure.caption or figure.fulltext)):
            causes[row] = error or "no image and no text"
    return causes


def in_test(figures: Sequence[Figure]) -> list[bool]:
    """Whether each figure is tested on once it has a label. A blank split follows its group, but not into a sample."""
    groups = {figure.group for figure in figures if figure.split == "test" and not in_sample(figure)} - {None}
    return [figure.split == "test" or (not figure.split and figure.group in groups) for figure in figures]


def beside_test(figures: Sequence[Figure]) -> Causes:
    """Labelled here, these would follow their group into the test split, and tilt it towards what was picked."""
    return {
        row: "a label would add it to the test split of its group"
        for row, (figure, tested) in enumerate(zip(figures, in_test(figures), strict=True))
        if tested and not figure.split and not figure.label
    }


def make_cards(figures: Sequence[Figure], rows: Sequence[int], page: Path) -> tuple[list[Card], Causes]:
    """The cards of those `rows` whose image can be read, and the causes for the others."""
    images = {row: image for row in rows if isinstance(image := figures[row].image, Path)}
    pictures, errors = read_pictures(images.values(), page, THUMBNAIL_PIXELS, "Making thumbnails")
    causes = {row: errors[image] for row, image in images.items() if image in errors}
    if not (rows := [row for row in rows if row not in causes]):
        cause = f"no image can be read, such as {min(causes.items())[1]}" if causes else "no row has an image or text"
        raise FigclsError(f"There is nothing to review: {cause}. A manifest's paths start from its own folder.")

    parents = {row: parent for row in rows if (parent := parent_of(figures[row]))}
    others = (parent for parent in parents.values() if parent not in pictures)  # a single figure is its own parent
    pictures |= read_pictures(others, page, PARENT_PIXELS, "Reading parent figures")[0]
    own, whole = ({row: pictures.get(path) for row, path in paths.items()} for paths in (images, parents))
    return [Card(row, own.get(row), whole.get(row)) for row in rows], causes


def parent_of(figure: Figure) -> Path | None:
    """Reading a manifest makes a `parent` absolute if it names an image."""
    parent = Path(figure.columns.get("parent", ""))
    return parent if parent.is_absolute() else None
