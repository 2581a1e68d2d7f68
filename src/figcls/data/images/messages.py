"""Why an image cannot be read, in words. Cached features do not depend on this file."""

import re

from PIL import Image

NOT_IMAGES = {
    rb"\Z": "empty file",
    rb"version https://git-lfs": "a Git LFS pointer, not an image. Fetch it with `git lfs pull`",
    rb"(?i).*<svg": "an SVG drawing, which is not read. Export it as PNG",
    rb"(?i).*<(!doctype html|html|head|body)": "an HTML page, not an image. Its download probably failed",
    rb"%PDF": "a PDF document, not an image. Export the figure as PNG",
    rb"%!PS|\xc5\xd0\xd3\xc6": "a PostScript (EPS) drawing, which is not read. Export it as PNG",
    rb"....ftyp(hei|mif1)": "a HEIC photo, which is not read. Export it as JPEG",
    rb"": "not an image in a format that is read, such as JPEG, PNG, TIFF or DICOM",
}


def describe(head: bytes) -> str:
    """What a file is that is in no format that is read."""
    return next(cause for pattern, cause in NOT_IMAGES.items() if re.match(pattern, head, re.DOTALL))


def cause_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "not enough memory to decode it"
    if isinstance(error, FileNotFoundError):
        return "file not found"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    detail = " ".join(str(error).split()) or type(error).__name__
    if type(error) is ValueError:
        return detail
    return f"too large ({detail})" if isinstance(error, Image.DecompressionBombError) else f"damaged image ({detail})"
