"""Read a text file, whichever program saved it."""

import codecs
from pathlib import Path

from figcls.errors import FigclsError
from figcls.runtime.console import log

NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "an archive, or a workbook under another name. Unpack or rename it",
    (b"\x1f\x8b",): "compressed. Unpack it",
    (b"PAR1",): "a Parquet file, which is not read. Export it as CSV",
    (b"%PDF",): "a PDF document. Export its text or its figures",
    (b"version https://git-lfs",): "a Git LFS pointer. Fetch the file with `git lfs pull`",
}
ASSUMED = "windows-1252"
NAME_THE_ENCODING = (
    "Save it as UTF-8 ('CSV UTF-8' in Excel), or name its encoding, such as cp1251 or gbk: "
    "data.encoding=NAME for `train`, and --encoding NAME for the other commands."
)


def read_text(path: Path, encoding: str | None = None) -> str:
    """A text file in the encoding of its byte order mark, else in UTF-8, else in `encoding` or Windows-1252."""
    return decode_file(path, encoding)[0]


def decode_file(path: Path, encoding: str | None = None) -> tuple[str, bool]:
    """The text, as `read_text` gives it, and whether its encoding was only assumed."""
    # It tries encodings in a fixed order. Statistical detectors misread short files, even valid UTF-8.
    from bs4.dammit import UnicodeDammit

    try:
        data = path.read_bytes()
        wanted = codecs.lookup(encoding or ASSUMED).name
    except OSError as error:
        raise FigclsError(f"Cannot read {path}: {error.strerror}.") from error
    except LookupError:
        raise FigclsError(f"There is no encoding {encoding!r}. Examples are cp1251, gbk and shift_jis.") from None
    for start, cause in NOT_TEXT.items():
        if data.startswith(start):
            raise FigclsError(f"{path} is {cause}.")
    if not data:
        return "", False
    decoded = UnicodeDammit(data, user_encodings=[wanted] if "utf" in wanted else ["utf-8", wanted])
    text, found = decoded.unicode_markup or "", decoded.original_encoding or ""
    if decoded.contains_replacement_characters or "\0" in text[:8] or not found.startswith(("utf", wanted)):
        raise FigclsError(f"{path} is not text in UTF-8 or {encoding or 'Windows-1252'}. {NAME_THE_ENCODING}")
    if assumed := found == wanted and not encoding:
        log.info(f"Reading {path} as Windows-1252. If letters come out wrong, save it as UTF-8.")
    return text, assumed
