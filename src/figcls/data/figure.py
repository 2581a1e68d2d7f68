"""The record of one figure."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from figcls.data.text_files import read_text
from figcls.errors import FigclsError

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
"""What people call the splits, and what we do."""
SPLIT_NAME = re.compile(rf"({'|'.join(SPLITS)})([-_ ]?(set|data|dataset|split|images|imgs|figures))?", re.IGNORECASE)
STRAY_BYTE = re.compile("[\udc80-\udcff]")
"""How Python holds a byte of a file name that is not UTF-8."""


@dataclass(slots=True)
class Figure:
    """One figure or panel. Whatever the source does not give is None."""

    id: str
    image: Path | Image.Image | bytes | None = None
    """Bytes are the content of an image file."""
    label: str | None = None
    """Only ever a person's answer."""
    caption: str | None = None
    fulltext: str | None = None
    fulltext_file: Path | None = None
    group: str | None = None
    """Figures of one group (compound figure, article, patient) always stay on the same side of a split."""
    split: str | None = None
    """`train`, `val` or `test`."""
    skip: bool = False
    """Whether a person set the figure aside, so that it is never trained on, scored or exported."""
    folders: tuple[str, ...] = field(default=(), compare=False)
    """Those on the way to the image, as its source gives it. One may be a patient's or an article's."""
    split_group: str | None = None
    """The group that a run found for the figure, from `group` and all else that links it to others."""
    columns: dict[str, str] = field(default_factory=dict)
    """The figure's whole row in its manifest, so that the user's own columns reach every file written from it."""

    def text(self, field: Literal["caption", "fulltext"]) -> str:
        """What a classifier reads: the caption or the article's text, or "" if there is none.

        A panel's own part of the caption stands for the whole, unless another column was chosen as the caption.
        """
        if field == "caption":
            own = self.columns.get("subcaption", "").strip()
            is_usual = own and (self.caption or "").split() == self.columns.get("caption", "").split()
            return own if is_usual else self.caption or ""
        if self.fulltext or self.fulltext_file is None:
            return self.fulltext or ""
        try:
            status = self.fulltext_file.stat()
        except OSError as error:
            raise FigclsError(f"Cannot read {self.fulltext_file}, the text of {self.id}: {error.strerror}.") from error
        return _article(self.fulltext_file, status.st_mtime_ns, status.st_size)


def read_texts(figures: Sequence[Figure], field: Any) -> tuple[list[str], list[str | None]]:
    """Each figure's caption or full text, and the cause for each that cannot be read, which is then empty."""
    texts: list[str] = []
    errors: list[str | None] = [None] * len(figures)
    for index, figure in enumerate(figures):
        try:
            texts.append(figure.text(field))
        except FigclsError as error:
            texts.append("")
            errors[index] = str(error)
    return texts, errors


def clean_name(name: str) -> str | None:
    """A label or group without the differences that cannot be seen, or None if it is blank."""
    name = STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), name)
    return " ".join(unicodedata.normalize("NFC", name).replace("\u200b", "").replace("\ufeff", "").split()) or None


def split_named(folder: str) -> str | None:
    """The split that a folder's name stands for, as `test` or `Training_set` does."""
    match = SPLIT_NAME.fullmatch(folder)
    return SPLITS[match[1].lower()] if match else None


@lru_cache(maxsize=4096)
def _article(path: Path, *version: int) -> str:
    """An article's text. Its figures share one reading, until the file changes."""
    if path.suffix.lower() in (".xml", ".nxml", ".jats"):
        from figcls.documents.jats import article_text

        return article_text(path)
    return read_text(path)
