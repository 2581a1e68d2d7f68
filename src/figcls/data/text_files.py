"""Read a text file, whichever program saved it."""

from pathlib import Path

from figcls.console import log
from figcls.errors import FigclsError

NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "a workbook or an archive. Save it as 'CSV UTF-8', or unpack it",
    (b"\x1f\x8b",): "compressed. Unpack it",
    (b"%PDF",): "a PDF document. Export its text or its figures",
    (b"version https://git-lfs",): "a Git LFS pointer. Fetch the file with `git lfs pull`",
}


def read_text(path: Path) -> str:
    """A text file in the encoding of its byte order mark, else in UTF-8, else in Windows-1252."""
    # It tries encodings in a fixed order. Statistical detectors misread short files, even valid UTF-8.
    from bs4.dammit import UnicodeDammit

    try:
        data = path.read_bytes()
    except OSError as error:
        raise FigclsError(f"Cannot read {path}: {error.strerror}.") from error
    for start, cause in NOT_TEXT.items():
        if data.startswith(start):
            raise FigclsError(f"{path} is {cause}.")
    if not data:
        return ""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    if decoded.contains_replacement_characters or "\0" in text[:8] or not encoding.startswith(("utf", "windows-1252")):
        raise FigclsError(f"{path} is not text in UTF-8 or Windows-1252. Save it as UTF-8 ('CSV UTF-8' in Excel).")
    if encoding == "windows-1252":
        log.info(f"Reading {path} as Windows-1252. If letters come out wrong, save it as UTF-8.")
    return text
