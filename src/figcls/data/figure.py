"""The record of one figure."""

from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image


@dataclass(slots=True)
class Figure:
    """One figure or panel. Whatever the source does not give is None."""

    id: str
    image: Path | Image.Image | None = None
    label: str | None = None
    """Only ever a person's answer."""
    caption: str | None = None
    fulltext: str | None = None
    fulltext_file: Path | None = None
    group: str | None = None
    """Figures of one group (compound figure, article, patient) always stay on the same side of a split."""
    split: str | None = None
    """`train`, `val` or `test`."""
    columns: dict[str, str] = field(default_factory=dict)
    """The figure's whole row in its manifest, so that the user's own columns reach every file written from it."""
