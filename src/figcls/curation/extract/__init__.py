"""`figcls extract`: from articles and images to a folder of figures with a manifest. docs/extract.md is its manual."""

import json
import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from figcls.curation.extract.inputs import STRAY, SUPPORTED, Walk
from figcls.curation.extract.manifest import Answers, Manifest, is_extracted
from figcls.curation.extract.pdfs import Pdfs
from figcls.curation.extract.store import FOLDERS, Store
from figcls.errors import FigclsError
from figcls.runtime.console import log, progress
from figcls.runtime.outputs import WORK, check_file, work_folder
from figcls.runtime.threads import in_threads


@dataclass
class Summary:
    """What an extraction wrote."""

    manifest: Path
    figures: int = 0
    images: int = 0
    """The rows that have an image: panels, and figures that were left whole."""
    causes: Counter[str] = field(default_factory=Counter)
    """The rows with an error, by its kind."""
    first_errors: list[str] = field(default_factory=list)
    retracted: int = 0
    passed_on: int = 0
    """Panels that took over what a person had typed for an earlier cut of them."""
    kept: int = 0
    """Rows that this run did not produce, kept because a person had labelled, edited or added them."""
    read: Counter[str] = field(default_factory=Counter)
    """The inputs that gave rows, by kind."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """Those that gave none, by cause."""

    @property
    def errors(self) -> int:
        return self.causes.total()

    def count(self, cause: str, rows: list[dict[str, str]]) -> None:
        if "error" in rows[0]:
            self.causes[cause or "unreadable image"] += 1
            self.first_errors = [*self.first_errors, rows[0]["error"]][:3]
        else:
            self.figures += 1
            self.images += len(rows)
            self.retracted += rows[0].get("retracted") == "true"

    def __str__(self) -> str:
        panels = f" as {self.images:,} panels" if self.images > self.figures else ""
        lines = [f"Wrote {self.figures:,} figure{'s' * (self.figures != 1)}{panels} to {self.manifest}."]
        lines += [
            f"{title}: {_listed(own)}."
            for title, own in (("Read", self.read), ("Passed over", self.passed_over))
            if +own
        ]
        if self.retracted:
            lines.append(f"Figures from retracted articles: {self.retracted:,} (see the column 'retracted').")
        if self.passed_on:
            lines.append(f"Panels that are cut differently now, and have kept what you typed: {self.passed_on:,}.")
        if self.kept:
            lines.append(f"Your rows kept from the earlier manifest, at the end: {self.kept:,}.")
        if self.errors:
            lines.append(f"Rows with an error: {self.errors:,} (see the column 'error'): {_listed(self.causes)}.")
        return "\n".join(lines + [f"  {error}" for error in self.first_errors])


def _listed(counts: Counter[str], most: int = 10) -> str:
    parts = [f"{name} ({count:,})" for name, count in (+counts).most_common(most)]
    rest = counts.total() - sum(count for _, count in counts.most_common(most))
    return ", ".join(parts + [f"others ({rest:,})"] * bool(rest))


def extract(inputs: Sequence[Path], out: Path, panels: bool = False, overwrite: bool = False) -> Summary:
    """Write the figures of `inputs`, or with `panels` their panels, into the folder `out`, with `manifest.csv`.

    The manifest appears only when all is done. After an interruption, the same call carries on.
    """
    with extraction(inputs, out, panels, overwrite) as job:
        job.collect()
        return job.write()


@dataclass
class Extraction:
    """A job that holds its folder: `collect` stores the pictures and texts, and `write` the manifest."""

    inputs: list[Path]
    store: Store
    manifest: Manifest
    summary: Summary

    def collect(self) -> None:
        each: Callable[..., Iterator[Any]] = in_threads
        if self.store.panels:  # only then is torch needed, whose cores the threads must share
            from figcls.runtime.cores import side_by_side as each
        self.store.sweep()
        walk = Walk(self.inputs, self.store.out, self.store.work / "scratch", Pdfs())
        with progress("Extracting figures", None) as advance, closing(walk.pdfs.reader):
            for figure in each(lambda item: (item.place, item.cause, self.store.rows(item)), walk):
                self.manifest.add(*figure)
                advance(1)
        self.summary.read, self.summary.passed_over = walk.read, walk.passed_over
        for cause, rows in self.manifest.figures():
            self.summary.count(cause, rows)
        if not walk.sources:
            (self.store.work / "command").unlink()  # there is nothing to carry on
            nothing = f"{self.inputs[0]} holds nothing to extract. {SUPPORTED}"
            raise FigclsError(next(iter(self.summary.first_errors), nothing))
        self.store.publish()
        if strays := walk.passed_over[STRAY]:
            log.warning(
                f"Images left out because they lie beside an article that does not name them: {strays:,}. "
                "To extract them, move them to a folder of their own."
            )

    def write(self, answers: Answers | None = None) -> Summary:
        self.manifest.write(self.store.out, self.store.panels, answers)
        self.summary.kept, self.summary.passed_on = self.manifest.kept, self.manifest.passed_on
        return self.summary


@contextmanager
def extraction(
    inputs: Sequence[Path], out: Path, panels: bool, overwrite: bool, *settings: str, device: str = "auto"
) -> Iterator[Extraction]:
    """If the block is interrupted, a call with the same arguments carries on, without `overwrite`."""
    summary = Summary(Path(out).expanduser() / "manifest.csv")
    out = summary.manifest.parent.resolve()
    paths = _checked(inputs, out)
    work, command = out / WORK, json.dumps([[str(path) for path in paths], panels, *settings])
    # A run that is killed while it tidies up has written its manifest already.
    resumed = (work / "command").is_file() and (work / "command").read_text() == command
    check_file(summary.manifest, overwrite or resumed, is_extracted)
    try:
        with work_folder(work, out, keep=lambda: (work / "command").exists()):
            check_file(summary.manifest, overwrite or resumed, is_extracted)
            (work / "command").write_text(command)
            shutil.rmtree(work / "scratch", ignore_errors=True)
            (work / "scratch").mkdir()
            with closing(Manifest(work / "scratch" / "rows.db")) as manifest:
                yield Extraction(paths, Store(out, work, panels, device), manifest, summary)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FigclsError(f"Cannot write to {out}: {cause}. Fix that, and the same command carries on.") from error


def _checked(inputs: Sequence[Path], out: Path) -> list[Path]:
    """The inputs with links resolved, less those that lie inside another."""
    if not inputs:
        raise FigclsError(f"No input is named. {SUPPORTED}")
    if out.exists() and not out.is_dir():
        raise FigclsError(f"{out} is a file. Give a folder to write the figures to.")
    paths: dict[Path, None] = {}
    for given in inputs:
        path = Path(given).expanduser()
        if not path.exists():
            raise FigclsError(f"{path} does not exist. {SUPPORTED}")
        path = path.resolve()
        if path == out or any(path.is_relative_to(out / name) for name in (*FOLDERS, WORK)):
            raise FigclsError(f"The output would be written into the input {given}. Choose another folder for --out.")
        paths[path] = None
    return [path for path in paths if not any(parent in paths for parent in path.parents)]
