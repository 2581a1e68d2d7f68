"""The one way by which a result reaches the user: figcls replaces only what it wrote, and never loses finished work.

A command holds a hidden work folder on the same file system as its result, and writes there. Publishing is renaming.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.hashing import hash_file

WORK, LOCK = ".unfinished", "lock"
RECORD = ".figcls.json"
"""Marks a folder as a result of figcls, and lists the files that it wrote there, each with its hash."""


class BusyError(FigclsError):
    """Another command is writing the same result."""


def numbered(path: Path) -> Iterator[Path]:
    """`a.csv`, `a-2.csv`, `a-3.csv`, …"""
    return (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))


def free_name(path: Path) -> Path:
    """The first of the `numbered` names that does not exist."""
    return next(name for name in numbered(path) if not name.exists())


@contextmanager
def work_folder(work: Path, result: Path, keep: Callable[[], bool]) -> Iterator[Path]:
    """Hold the folder `work`, in which `result` is made, against other commands.

    It is deleted at the end, unless the block fails and `keep` then finds something in it that is worth having.
    """
    if work.is_symlink() or (work.exists() and any(work.iterdir()) and not (work / LOCK).exists()):
        raise FigclsError(f"{work} is in the way, and figcls did not write it. Move it, or choose another name.")
    created = [folder for folder in work.parents if not folder.exists()]
    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise BusyError(f"Another command is writing {result} now. Wait for it, or choose another name.") from None
    kept = False
    try:
        yield work
    except BaseException:
        kept = keep()
        raise
    finally:
        with suppress(OSError):  # what is left is tidied by the next command
            try:
                if not kept:
                    clear(work)
            finally:
                lock.release()
                (work / LOCK).touch()  # it marks the folder as ours, and on some systems goes with its release
            if not kept:
                (work / LOCK).unlink()  # only now, as Windows deletes no open file
                for folder in (work, *created):
                    folder.rmdir()


def clear(work: Path, *spared: str) -> None:
    """Empty a work folder. Folders go first, so that the notes on what they are outlast them."""
    for entry in sorted(work.iterdir(), key=Path.is_file):
        if entry.name not in (LOCK, *spared):
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def check_file(path: Path, overwrite: bool, is_ours: Callable[[Path], bool]) -> None:
    """Stop unless `path` is new, or is an earlier result of the same kind that the user asked to replace."""
    if path.is_dir():
        raise FigclsError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not (path.is_file() and is_ours(path)):
        raise FigclsError(f"{path} is not an earlier result of this command, so it is kept. Choose another name.")
    if path.exists() and not overwrite:
        raise FigclsError(f"{path} already exists. Choose another name, or replace it with --overwrite.")


@contextmanager
def result_file(path: Path, overwrite: bool, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Give a name to write to, which becomes `path` when the block ends normally. `check_file` has the rule."""
    check_file(path, overwrite, is_ours)
    path, finished = path.resolve(), False
    with work_folder(path.with_name(f".{path.name}{WORK}"), path, keep=lambda: finished) as work:
        check_file(path, overwrite, is_ours)
        yield work / path.name
        finished = True
        try:
            check_file(path, overwrite, is_ours)  # the user may have saved something there since
            (work / path.name).replace(path)
        except (FigclsError, OSError) as error:
            cause = f"Cannot write {path}: {error.strerror}." if isinstance(error, OSError) else error
            raise FigclsError(f"{cause} The finished file is {work / path.name}.") from error


def read_record(folder: Path) -> dict[str, str] | None:
    """The hash of each file that figcls wrote in `folder`, by its relative path. None if the folder is not marked."""
    try:
        files = json.loads((folder / RECORD).read_bytes())["files"]
        return {name: str(hashed) for name, hashed in files.items() if not Path(name).anchor and ".." not in name}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def write_record(folder: Path) -> None:
    """Mark `folder` as finished, with all the files that it holds."""
    files = {path.relative_to(folder).as_posix(): hash_file(path) for path in folder.rglob("*") if path.is_file()}
    folder.mkdir(exist_ok=True)
    (folder / RECORD).write_text(json.dumps({"files": dict(sorted(files.items()))}, indent=1))


def publish(finished: Path, out: Path, earlier: Mapping[str, str], last: str) -> None:
    """Move the recorded files of `finished` into `out`, in place of the `earlier` ones, the file `last` at the end.

    An earlier file that has been changed is the user's now, and like her other files it stays, renamed if need be.
    A failure puts everything back. After a kill, the same call finishes the move.
    """
    new = read_record(finished) or {}
    waiting = sorted((name for name in new if (finished / name).exists()), key=lambda name: name == last)
    leaving = [
        name
        for name in sorted(earlier, key=lambda name: name != last)
        if (name in waiting or name not in new) and (out / name).is_file() and hash_file(out / name) == earlier[name]
    ]
    in_the_way = {
        out / name: free_name((out / name).with_stem(f"{Path(name).stem}-kept"))
        for name in waiting
        if name not in leaving and (out / name).exists()
    }
    replaced = finished.with_name("replaced")
    moves = [(out / name, replaced / name) for name in leaving] + list(in_the_way.items())
    moves += [(finished / name, out / name) for name in (*waiting, RECORD)]
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        with suppress(OSError):
            for source, target in reversed(done):
                target.replace(source)
        raise
    finally:
        for folder in sorted({p for name in (*leaving, *new) for p in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # only the empty ones go
                (out / folder).rmdir()
    for path, renamed in in_the_way.items():
        log.warning(f"{path} was yours, or you had changed it, so it is kept as {renamed.name}.")
