"""Find the files of a manifest whose folder has moved since its paths were written."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from figcls.data.images.crops import CROP
from figcls.runtime.console import log

ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
PROBES = 20
LOCATION = "location.txt"
"""In a run folder: where it was written, which is where the relative paths in its tables start."""


def follow_move(cells: Iterable[str], manifest: Path) -> Callable[[str], str]:
    """A function from a path in `cells`, with forward slashes, to where that file is now.

    If the absolute paths lead nowhere, but most do once one leading folder is replaced by the manifest's folder or by
    its parent, that is done to all. Files are never matched one by one, which could take another picture of the name.
    The relative paths of a run that has moved without its figures are followed from where it was written.
    """
    if origin := _earlier_location(manifest.parent):
        cells = [CROP.sub("", cell) for cell in cells if cell]
        probes = cells[:: 1 + len(cells) // PROBES]
        now, then = (
            sum(_leads_to_a_file(start, cell) for cell in probes) for start in (manifest.parent.resolve(), origin)
        )
        if then > now:
            return lambda cell: str(origin / cell)
    absolute = [CROP.sub("", cell) for cell in cells if ABSOLUTE.match(cell)]
    probes = absolute[:: 1 + len(absolute) // PROBES]
    if probes and not any(map(os.path.exists, probes)):
        shared = os.path.commonprefix(absolute)  # noqa: RUF071
        here = manifest.parent.resolve()
        for old in (shared[: slash.end()] for slash in re.finditer("/", shared)):
            for new in (f"{here.as_posix()}/", f"{here.parent.as_posix()}/"):
                if 2 * sum(os.path.isfile(new + cell.removeprefix(old)) for cell in probes) > len(probes):  # noqa: PTH113
                    log.warning(f"The files that {manifest} lists are no longer in {old}, so those in {new} are used.")
                    return lambda cell: new + cell.removeprefix(old) if cell.startswith(old) else cell
    return str


def _earlier_location(folder: Path) -> Path | None:
    """Where the run in `folder` was written, if that was elsewhere."""
    try:
        origin = Path(os.fsdecode((folder / LOCATION).read_bytes().rstrip(b"\r\n")))
    except OSError:
        return None
    return origin if origin.is_absolute() and origin != folder.resolve() else None


def _leads_to_a_file(start: Path, cell: str) -> bool:
    """`start` itself may be gone, so the path's `..` are worked out first."""
    return os.path.isfile(os.path.normpath(start / cell))  # noqa: PTH113
