"""Read a text file, whichever program saved it."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figcls.errors import FigclsError
from figcls.runtime.console import log

NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "an archive, or a workbook under another name. Unpack or rename it",
    (b"\x1f\x8b",): "compressed. Unpack it",
    (b"PAR1",): "a Parquet file under another name. End its name in .parquet",
    (b"%PDF",): "a PDF document. Export its text or its figures",
    (b"version https://git-lfs",): "a Git LFS pointer. Fetch the file with `git lfs pull`",
}
ASSUMED = "windows-1252"
BLOCK = 2**22  # bytes
NAME_THE_ENCODING = (
    "Save it as UTF-8 ('CSV UTF-8' in Excel), or name its encoding, such as cp1251 or gbk: "
    "data.encoding=NAME for `train`, and --encoding NAME for the other commands."
)


@dataclass(frozen=True)
class TextFile:
    """A file whose encoding is known, so that it can be read a line at a time."""

    path: Path
    encoding: str = "utf-8"
    assumed: bool = False
    """Whether nothing but custom speaks for that encoding."""
    start: int = 0
    """Where the text begins, after any byte order mark."""

    def lines(self) -> Iterator[str]:
        """With their ends, whether CR, LF or both."""
        with self.path.open("rb") as file:
            file.seek(self.start)
            try:
                with io.TextIOWrapper(file, self.encoding, newline="") as text:
                    yield from text
            except UnicodeError:
                raise FigclsError(f"{self.path} is not text in {self.encoding}. {NAME_THE_ENCODING}") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    return "".join(text_file(path, encoding).lines())


def text_file(path: Path, encoding: str | None = None) -> TextFile:
    """A text file in the encoding of its byte order mark, else in UTF-8, else in `encoding` or Windows-1252."""
    # It tries encodings in a fixed order. Statistical detectors misread short files, even valid UTF-8.
    from bs4.dammit import UnicodeDammit

    try:
        wanted = codecs.lookup(encoding or ASSUMED).name
    except LookupError:
        raise FigclsError(f"There is no encoding {encoding!r}. Examples are cp1251, gbk and shift_jis.") from None
    found, start = "utf-8", 0
    for number, block in enumerate(_blocks(path)):
        decoded = UnicodeDammit(block, user_encodings=[wanted] if "utf" in wanted else ["utf-8", wanted])
        text, found = decoded.unicode_markup or "", decoded.original_encoding or ""
        if number == 0:
            start = len(block) - len(decoded.detector.markup)
            if cause := next((cause for mark, cause in NOT_TEXT.items() if block.startswith(mark)), None):
                raise FigclsError(f"{path} is {cause}.")
        if decoded.contains_replacement_characters or "\0" in text[:8] or not found.startswith(("utf", wanted)):
            raise FigclsError(f"{path} is not text in UTF-8 or {encoding or 'Windows-1252'}. {NAME_THE_ENCODING}")
        if found != "utf-8":
            break
    if assumed := found == wanted and not encoding:
        log.info(f"Reading {path} as Windows-1252. If letters come out wrong, save it as UTF-8.")
    return TextFile(path, found, assumed, start)


def _blocks(path: Path) -> Iterator[bytes]:
    """A file in pieces. Each ends in four ASCII bytes, so that no character of any encoding is cut in two."""
    try:
        with path.open("rb") as file:
            while block := bytearray(file.read(BLOCK)):
                while not block[-4:].isascii() and (more := file.read(4)):
                    block += more
                yield bytes(block)
    except OSError as error:
        raise FigclsError(f"Cannot read {path}: {error.strerror}.") from error
