"""The record of one figure."""

import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from PIL import Image

from figcls.data.text_files import read_text
from figcls.errors import FigclsError

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
"""What people call the splits, and what we do."""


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

    def text(self, field: Literal["caption", "fulltext"]) -> str:
        """The caption or the article's text, or "" if there is none."""
        if field == "caption":
            return self.caption or ""
        if self.fulltext or self.fulltext_file is None:
            return self.fulltext or ""
        try:
            status = self.fulltext_file.stat()
        except OSError as error:
            raise FigclsError(f"Cannot read {self.fulltext_file}, the text of {self.id}: {error.strerror}.") from error
        return _article(self.fulltext_file, status.st_mtime_ns, status.st_size)


def clean_name(name: str) -> str | None:
    """A label or group without the differences that cannot be seen, or None if it is blank."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\u200b", "").replace("\ufeff", "").split()) or None


@lru_cache(maxsize=4096)
def _article(path: Path, *version: int) -> str:
    """An article's text. Its figures share one reading, until the file changes."""
    if path.suffix.lower() in (".xml", ".nxml", ".jats"):
        from figcls.data.jats import article_text

        return article_text(path)
    return read_text(path)
