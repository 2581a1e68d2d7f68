"""Where figcls keeps its files, and how it writes them so that a kill leaves nothing half done."""

import glob
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from figcls.errors import FigclsError


def cache_folder() -> Path:
    """The folder for everything that can be computed again."""
    return Path(os.environ.get("FIGCLS_CACHE") or user_cache_path("figcls")).expanduser()


def refuse_existing(path: Path, overwrite: bool, flag: str = "--overwrite") -> None:
    """Stop before any work is done if the file `path` would be replaced unasked."""
    if path.is_dir():
        raise FigclsError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not overwrite:
        raise FigclsError(f"{path} already exists. Choose another name, or replace it with {flag}.")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, which becomes `path` only if the block ends normally."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_leftovers(path: Path) -> None:
    """Delete what killed attempts to write `path` left behind."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        leftover.unlink(missing_ok=True)
