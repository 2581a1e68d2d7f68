"""A box of an image, named by a path such as `figure.png#xywh=10,20,300,200` (left, top, width and height in pixels).

A browser cannot write picture files, so this is how the review page saves a panel that a person has cut. The form is
that of W3C's media fragments. Such a path reads as a PNG file of that part, and so has a content hash of its own.
"""

import re
from pathlib import Path

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright image."""

CROP = re.compile(r"#xywh=(\d+),(\d+),(\d+),(\d+)\Z")


def split_crop(path: Path) -> tuple[Path, Box | None]:
    """The whole image's file, and the box if the path names one."""
    if not (match := CROP.search(path.name)) or not match.start():
        return path, None
    left, top, width, height = map(int, match.groups())
    return path.with_name(path.name[: match.start()]), (left, top, left + width, top + height)


def is_crop(image: object) -> bool:
    return isinstance(image, Path) and split_crop(image)[1] is not None
