"""`figcls extract`: from articles and images to a folder of figures with a manifest. docs/extract.md is its manual.

`inputs` walks the folders and makes a task of each file, `worker` does one, and `manifest` puts the rows in order.
"""

import json
import shutil
import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from figcls.curation.extract.inputs import STRAY, Walk
from figcls.curation.extract.manifest import Manifest, is_extracted
from figcls.curation.extract.pdfs import Pdfs
from figcls.curation.extract.store import FOLDERS, Store
from figcls.curation.extract.summary import Summary
from figcls.curation.extract.tasks import SUPPORTED, Found, Position
from figcls.curation.extract.worker import Worker
from figcls.errors import FigclsError
from figcls.runtime.cluster import Cluster, connect
from figcls.runtime.console import log, progress
from figcls.runtime.journal import Journal
from figcls.runtime.outputs import LOCK, WORK, check_file, work_folder


def extract(
    inputs: Sequence[Path], out: Path, panels: bool = False, overwrite: bool = False, cluster: str | None = None
) -> Summary:
    """Write the figures of `inputs`, or with `panels` their panels, into the folder `out`, with `manifest.csv`.

    The manifest appears only when all is done. After an interruption, the same call carries on.
    `cluster` is the address of a Dask scheduler, whose workers then read the files.
    """
    with extraction(inputs, out, panels, overwrite, cluster=cluster) as job:
        job.collect()
        return job.write()


@dataclass
class Extraction:
    """A job that holds its folder: `collect` stores the pictures and texts, and `write` the manifest."""

    inputs: list[Path]
    store: Store
    manifest: Manifest
    summary: Summary
    cluster: Cluster | None

    def collect(self) -> None:
        sources = 0
        with progress("Extracting figures", None) as advance, closing(self._found()) as results:
            for start, found in results:
                for own, cause, rows in found.figures:
                    self.manifest.add(start + own, cause, rows)
                self.summary.read.update(found.read)
                self.summary.passed_over.update(found.passed_over)
                sources += found.sources
                advance(len(found.figures))
        for cause, rows in self.manifest.finish():
            self.summary.count(cause, rows)
        if not sources:
            (self.store.work / "command").unlink()  # there is nothing to carry on
            nothing = f"{self.inputs[0]} holds nothing to extract. {SUPPORTED}"
            raise FigclsError(next(iter(self.summary.first_errors), nothing))
        self.store.publish()
        if strays := self.summary.passed_over[STRAY]:
            log.warning(
                f"Images left out because they lie beside an article that does not name them: {strays:,}. "
                "To extract them, move them to a folder of their own."
            )

    def _found(self) -> Generator[tuple[Position, Found], None, None]:
        """PDFs come last, so that it is known which articles are there as XML."""
        store, scratch, done = self.store, self.store.work / "scratch", self.store.work / "done"
        if not store.path("images").exists():  # whatever was finished has been removed since
            shutil.rmtree(done, ignore_errors=True)
        done.mkdir(exist_ok=True)
        context = version("figcls"), store.panels, store.out
        with (
            closing(Worker(store)) as worker,
            closing(Journal(self.cluster or worker.threads, done / "files.db", context)) as journal,
            closing(Pdfs(scratch)) as pdfs,
        ):
            for start, found in Walk(journal, worker.do, scratch, store.out).inputs(self.inputs):
                pdfs.note(start, found)
                yield start, found
            yield from pdfs.read(journal, worker.do_pdf)

    def write(self) -> Summary:
        earlier = self.manifest.write(self.store.out, self.store.panels)
        self.summary.kept, self.summary.passed_on = earlier.kept, earlier.passed_on
        return self.summary


@contextmanager
def extraction(
    inputs: Sequence[Path],
    out: Path,
    panels: bool,
    overwrite: bool,
    *settings: str,
    device: str = "auto",
    cluster: str | None = None,
) -> Iterator[Extraction]:
    """If the block is interrupted, a call with the same arguments carries on, without `overwrite`, on any cluster."""
    summary = Summary(Path(out).expanduser() / "manifest.csv")
    out = summary.manifest.parent.resolve()
    paths = _checked(inputs, out)
    work, command = out / WORK, json.dumps([[str(path) for path in paths], panels, *settings])
    # A run that is killed while it tidies up has written its manifest already.
    resumed = (work / "command").is_file() and (work / "command").read_text() == command
    check_file(summary.manifest, overwrite or resumed, is_extracted)
    try:
        with connect(cluster) as workers, work_folder(work, out, keep=lambda: (work / "command").exists()):
            check_file(summary.manifest, overwrite or resumed, is_extracted)
            if workers:
                workers.require([*paths, work / LOCK], with_torch=panels)
            (work / "command").write_text(command)
            shutil.rmtree(work / "scratch", ignore_errors=True)
            (work / "scratch").mkdir(exist_ok=True)
            with closing(Manifest(work / "scratch")) as manifest:
                yield Extraction(paths, Store(out, work, panels, device), manifest, summary, workers)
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
