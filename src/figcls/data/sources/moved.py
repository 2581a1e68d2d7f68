"""Find the files of a manifest whose folder has moved since its absolute paths were written."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from figcls.runtime.console import log

ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
PROBES = 20


def follow_move(cells: Iterable[str], manifest: Path) -> Callable[[str], str]:
    """A function from a path in `cells`, with forward slashes, to where that file is now.

    If the absolute paths lead nowhere, but most do once one leading folder is replaced by the manifest's folder or by
    its parent, that is done to all. Files are never matched one by one, which could take another picture of the name.
    """
    absolute = [cell for cell in cells if ABSOLUTE.match(cell)]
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
