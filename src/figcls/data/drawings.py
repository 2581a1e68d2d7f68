"""Where drawn sets of figures are kept, so that each is drawn once for each version of its code."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from figcls.data.tables import read_table
from figcls.runtime.files import cache_folder
from figcls.runtime.hashing import hash_bytes


def kept_drawing(name: str, code: Path, draw: Callable[[Path], Path]) -> Path:
    """The manifest that `draw` writes into a folder. `code` is the folder of its source."""
    version = hash_bytes(b"".join(path.read_bytes() for path in sorted(code.glob("*.py"))), 12)
    if cache := cache_folder():
        with suppress(OSError):
            (folder := cache / name / version).mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                if not _is_complete(folder / "manifest.csv"):
                    (folder / "manifest.csv").unlink(missing_ok=True)
                    draw(folder)
            return folder / "manifest.csv"
    return draw(Path(tempfile.mkdtemp(prefix=f"figcls-{name}-")))  # the run's tables point to it, so it stays


def _is_complete(manifest: Path) -> bool:
    """Cache cleaners may remove any of the files."""
    return manifest.exists() and all((manifest.parent / row["image"]).exists() for row in read_table(manifest))
