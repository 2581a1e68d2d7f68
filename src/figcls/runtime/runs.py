"""The run folder: finding a model in one, choosing one, and writing one."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.files import entries
from figcls.runtime.hashing import hash_file
from figcls.runtime.outputs import WORK, BusyError, clear, numbered, publish, read_record, work_folder, write_record

PRETRAINED = "pretrained"
SHIPPED = Path(__file__).parents[1] / "models" / "weights" / PRETRAINED
ARTICLES = "articles.txt"
"""In the shipped model's folder: the DOI or PMCID of each article that it learned from."""
TENSORBOARD_FILES = (
    *("events.out.tfevents.*", "projector_config.pbtxt"),
    *("00000/*/sprite.png", "00000/*/metadata.tsv", "00000/*/tensors.tsv"),
)
UNMARKED_FILES = (
    *("model/model.json", "model/weights.safetensors", "metrics.json", "predictions.csv", "suspects.csv"),
    *("report.html", "config.yaml", "location.txt", *TENSORBOARD_FILES),
    *(f"{'[0-9]' * 8}-{'[0-9]' * 6}/{name}" for name in TENSORBOARD_FILES),  # of a run that replaced another
)
"""What figcls wrote in a run that has no record, because it is of version 0.2 or was copied without hidden files."""


@dataclass(frozen=True)
class Run:
    """A run that is being written."""

    out: Path
    """Where it will be."""
    work: Path

    @property
    def files(self) -> Path:
        """What is written here is published."""
        return self.work / "run"

    @property
    def checkpoint(self) -> Path:
        """With this file, the work of a stopped run is kept."""
        return self.work / "scratch" / "checkpoint.pt"

    def resume_or_clear(self, inputs: str) -> None:
        """Keep what a stopped run left only if it had the same settings and data, whose hash is `inputs`."""
        if not (self.checkpoint.exists() and _read_note(self.work / "inputs") == inputs):
            clear(self.work, "command")
            (self.work / "inputs").write_text(json.dumps(inputs))
        for folder in (self.files, self.checkpoint.parent):
            folder.mkdir(exist_ok=True)


def model_folder(path: str | Path) -> Path:
    """The `model/` of a run, given either. The word `pretrained` is the shipped model, and `./pretrained` a folder."""
    if path == PRETRAINED:
        if Path(path, "model").is_dir():
            log.warning(
                "`pretrained` is the model that comes with figcls. For your folder of that name, give ./pretrained."
            )
        return SHIPPED
    path = Path(path).expanduser()
    for folder in (path / "model", path):
        if (folder / "model.json").is_file():
            return folder
    if not path.exists():
        raise FigclsError(f"There is no run at {path}.")
    raise FigclsError(f"{path} holds no model. Give the folder that `figcls train` wrote.")


def describe_model(folder: Path) -> tuple[list[str], str]:
    """A model's classes and the label column that it was trained on, without loading it."""
    try:
        saved = json.loads((folder / "model.json").read_bytes())
        return [str(name) for name in saved["classes"]], str(saved["about"]["label"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FigclsError(f"The model in {folder} is damaged or incomplete: {error}") from error


def own_files(folder: Path) -> dict[str, str] | None:
    """The files that figcls wrote in the run `folder`, with their hashes. None if it is not a run of figcls."""
    if (record := read_record(folder)) is not None:
        return record
    try:
        metrics = json.loads((folder / "metrics.json").read_bytes())
        if not {"experiment", "synthetic", "label_column", "thresholds", "left_out"} <= metrics.keys():
            return None
        ended = (folder / "metrics.json").stat().st_mtime + 10
    except (OSError, ValueError, AttributeError):
        return None
    paths = [path for pattern in UNMARKED_FILES for path in folder.glob(pattern) if path.is_file()]
    unedited = [path for path in paths if path.suffix != ".csv" or path.stat().st_mtime < ended]
    return {path.relative_to(folder).as_posix(): hash_file(path) for path in unedited}


def check_target(out: Path, overwrite: bool, flag: str, has_model: bool = True) -> None:
    """Stop unless `out` is new, empty, or an earlier run that the user asked to replace.

    A result that `has_model` of its own may replace a trained model. No other may.
    """
    if not has_model and (out / "model").exists():
        raise FigclsError(f"{out} holds a trained model, which an evaluation does not replace. Choose another folder.")
    if _is_empty(out) or _is_waiting(out):
        return
    if "metrics.json" not in (own_files(out) or ()):
        raise FigclsError(f"{out} exists and is not a figcls run. Choose a new or empty folder.")
    if not overwrite:
        raise FigclsError(f"{out} holds an earlier run. Choose another folder, or replace it with {flag}.")


@contextmanager
def run_folder(out: Path, overwrite: bool, flag: str, command: str = "", has_model: bool = True) -> Iterator[Run]:
    """Give the run to write, which appears in `out` when the block ends normally. `command` is what the user typed."""
    run = Run(out, out.resolve() / WORK)
    check_target(out, overwrite, flag, has_model)
    with work_folder(run.work, out, keep=lambda: run.checkpoint.exists() or _is_waiting(out)):
        if _is_waiting(out):
            _publish(run)
            log.info(f"A finished run was waiting to be moved into {out}, and now is there.")
            overwrite = overwrite or _read_note(run.work / "command") == command
        check_target(out, overwrite, flag, has_model)
        (run.work / "command").write_text(json.dumps(command))
        try:
            yield run
        except BaseException:
            if run.checkpoint.exists():
                log.info(f"The last whole epoch is kept in {run.checkpoint}.")
            raise
        write_record(run.files)
        _publish(run)


@contextmanager
def numbered_run_folder(name: Path, command: str = "") -> Iterator[Run]:
    """Like `run_folder`, in the first of `name`, `name-2`, … that is free, or in which this `command` was stopped."""
    with ExitStack() as stack:
        for out in numbered(name):
            resumable = Run(out, out / WORK).checkpoint.exists() or _is_waiting(out)
            if _is_empty(out) and (not resumable or _read_note(out / WORK / "command") == command):
                with suppress(BusyError):
                    run = stack.enter_context(run_folder(out, False, "overwrite", command))
                    break
        yield run


def _publish(run: Run) -> None:
    out = run.work.parent
    try:
        if _read_note(note := run.work / "earlier") is None:  # once files have moved, an unmarked run is not known
            note.write_text(json.dumps(own_files(out) or {}))
        publish(run.files, out, _read_note(note) or {}, last="metrics.json")
        note.unlink()
    except OSError as error:
        if _is_waiting(out):
            raise FigclsError(
                f"Cannot move the run into {run.out}: {error}. It is finished, and lies in {run.files}. "
                "The next command with this output moves it."
            ) from error


def _is_empty(out: Path) -> bool:
    return not out.exists() or (out.is_dir() and not entries(out))


def _is_waiting(out: Path) -> bool:
    """Whether a finished run has not, or not all, been moved into `out`."""
    return read_record(Run(out, out / WORK).files) is not None


def _read_note(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None
