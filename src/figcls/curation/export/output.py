"""The folder of an export, under the rule of `figcls.runtime.outputs`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figcls.curation.export.card import CARD
from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.files import entries
from figcls.runtime.outputs import LOCK, WORK, clear, publish, read_record, work_folder, write_record

FILES = "export"
"""In the work folder, what is to be published."""


@contextmanager
def export_folder(out: Path, overwrite: bool) -> Iterator[Path]:
    """Give an empty folder, whose files appear in `out` when the block ends normally."""
    work = out.resolve() / WORK
    files = work / FILES

    def is_waiting() -> bool:
        return read_record(files) is not None

    if not is_waiting():
        _check(out, overwrite)
    if not files.exists() and any(entry.name != LOCK for entry in work.glob("*")):
        raise FigclsError(f"{out} holds the unfinished work of another command. Choose a new or empty folder.")
    with work_folder(work, out, keep=is_waiting):
        if is_waiting():
            _publish(files, out)
            log.info(f"A finished export was waiting to be moved into {out}, and now is there.")
        _check(out, overwrite)
        clear(work)
        files.mkdir()
        yield files
        write_record(files)
        _publish(files, out)


def _check(out: Path, overwrite: bool) -> None:
    if not out.exists() or (out.is_dir() and not entries(out)):
        return
    if CARD not in (read_record(out) or ()):
        raise FigclsError(f"{out} exists and is not an export of figcls. Choose a new or empty folder.")
    if not overwrite:
        raise FigclsError(f"{out} holds an earlier export. Choose another folder, or replace it with --overwrite.")


def _publish(files: Path, out: Path) -> None:
    try:
        publish(files, out.resolve(), read_record(out) or {}, last=CARD)
    except OSError as error:
        raise FigclsError(
            f"Cannot move the export into {out}: {error}. It is finished, and lies in {files}. "
            "The next export to this folder moves it."
        ) from error
