"""The run folder: finding a model in one, and writing one so that it appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from figcls.errors import FigclsError

OWN_FILES = (
    "model",
    "metrics.json",
    "predictions.csv",
    "suspects.csv",
    "report.html",
    "config.yaml",
    "projector*",
    "events.out.tfevents.*",
    "0000[0-9]",
)


def model_folder(path: Path) -> Path:
    """The `model/` of a run, given either."""
    path = path.expanduser()
    for folder in (path / "model", path):
        if (folder / "model.json").is_file():
            return folder
    if not path.exists():
        raise FigclsError(f"There is no run at {path}.")
    raise FigclsError(f"{path} holds no model. Give the folder that `figcls train` wrote.")


def free_name(path: Path) -> Path:
    """`path`, or else the first of `path-2`, `path-3`, … that does not exist."""
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not name.exists())


def check_target(out: Path, overwrite: bool, flag: str, has_model: bool = True) -> None:
    """Stop unless `out` is new, empty, or an earlier run that the user asked to replace.

    A result that `has_model` of its own may replace a trained model. No other may.
    """
    if not has_model and (out / "model").exists():
        raise FigclsError(f"{out} holds a trained model, which an evaluation does not replace. Choose another folder.")
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not ((out / "metrics.json").is_file() and (out / "config.yaml").is_file()):
        raise FigclsError(f"{out} exists and is not a figcls run. Choose a new folder.")
    if not overwrite:
        raise FigclsError(f"{out} holds an earlier run. Choose another folder, or replace it with {flag}.")


@contextmanager
def run_folder(out: Path, overwrite: bool, flag: str) -> Iterator[Path]:
    """Give a hidden folder to work in, which becomes `out` when the block ends normally.

    After a kill it stays only with what `resume_or_clear` may want. Files that the user put in a replaced run are kept.
    """
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    work, lock = (out.with_name(f".{out.name}.{suffix}") for suffix in ("partial", "lock"))
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise FigclsError(f"Another run is writing {out} now. Choose another folder.") from None
    with held:
        try:
            check_target(out, overwrite, flag)
            work.mkdir(exist_ok=True)
            yield work
            shutil.rmtree(work / "scratch", ignore_errors=True)
            _swap(work, out)
        finally:
            if not (work / "scratch" / "checkpoint.pt").exists():
                shutil.rmtree(work, ignore_errors=True)
            lock.unlink(missing_ok=True)


def resume_or_clear(work: Path, signature: str) -> None:
    """Keep what a killed run left in `work` only if it had the same settings and data, summed up in `signature`."""
    note = work / "scratch" / "signature"
    if not (note.is_file() and note.read_text() == signature and (work / "scratch" / "checkpoint.pt").exists()):
        shutil.rmtree(work)
        note.parent.mkdir(parents=True)
        note.write_text(signature)


def _swap(work: Path, out: Path) -> None:
    if not out.exists():
        work.rename(out)
        return
    old = out.rename(free_name(out.with_name(f".{out.name}.replaced")))
    work.rename(out)
    for entry in old.iterdir():
        if not any(entry.match(pattern) for pattern in OWN_FILES) and not (out / entry.name).exists():
            entry.rename(out / entry.name)
    shutil.rmtree(old)
