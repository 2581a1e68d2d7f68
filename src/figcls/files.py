"""Where figcls keeps its cache, and how it writes a file so that a kill leaves nothing half done."""

import hashlib
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

PARTIAL = ".*." + "[0-9a-f]" * 8 + ".partial"
"""The pattern of what `atomic_file` leaves behind when it is killed."""


def cache_folder() -> Path:
    """The folder for everything that can be computed again."""
    return Path(os.environ.get("FIGCLS_CACHE") or user_cache_path("figcls")).expanduser()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, which becomes `path` only if the block ends normally.

    This is for the cache and for work folders. A result reaches the user through `figcls.outputs`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def unicode_name(folder: Path) -> Iterator[Path]:
    """A way to `folder` for libraries that cannot take a name in an old encoding, as TensorBoard cannot."""
    if str(folder).encode(errors="replace").decode() == str(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory() as links:
        Path(links, "folder").symlink_to(folder.absolute())
        yield Path(links, "folder")
