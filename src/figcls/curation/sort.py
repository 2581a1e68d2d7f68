"""`figcls sort`: extract, cut into panels, classify, and write the review page. docs/sort.md is its manual."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from figcls.curation import extract
from figcls.curation.extract.earlier import spooled_table
from figcls.curation.review import review
from figcls.curation.review.page import is_review_page
from figcls.data.columns import SORTED_BY
from figcls.data.figure import Figure
from figcls.data.sources.manifest import manifest_figures
from figcls.data.tables import write_table
from figcls.data.taxonomy import spell_out
from figcls.errors import FigclsError
from figcls.runtime.console import progress
from figcls.runtime.outputs import check_file
from figcls.runtime.runs import PRETRAINED, model_folder
from figcls.runtime.workers import batched

if TYPE_CHECKING:
    from figcls.engine.answering import Answerer

ROWS_AT_ONCE = 1024
MOST_ON_A_PAGE = 120_000
REVIEWED = ".reviewed.csv"
"""The rows of the review page, where it does not have them all."""


@dataclass
class Summary:
    """What `sort` wrote."""

    extracted: extract.Summary
    counts: Counter[str]
    """The panels of each class."""
    doubtful_cuts: int
    page: Path
    notes: list[str]

    def __str__(self) -> str:
        lines = [str(self.extracted), *(f"{n:9,}  {spell_out(name)}" for name, n in self.counts.most_common())]
        if self.doubtful_cuts:
            lines.append(f"Probably not one panel: {self.doubtful_cuts:,} (see the column 'doubtful_cut').")
        return "\n".join([*lines, *self.notes, f"To browse and correct them, open {self.page.absolute().as_uri()}"])


def sort(
    inputs: Sequence[Path],
    out: Path,
    model: str | Path = PRETRAINED,
    overwrite: bool = False,
    device: str = "auto",
    cache: bool = True,
    cluster: str | None = None,
    loading: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Summary:
    """Write the panels of `inputs` into the folder `out`, with their classes in `manifest.csv`, and `review.html`.

    After an interruption, the same call carries on. With `overwrite`, what a person typed into the manifest is kept.
    `cluster` is the address of a Dask scheduler, whose workers then read, cut and classify. The model is loaded inside
    `loading`.
    """
    page = Path(out).expanduser() / "review.html"
    folder = model_folder(model)  # a mistyped name is reported at once
    name = PRETRAINED if model == PRETRAINED else str(Path(model).expanduser().resolve())
    check_file(page, True, is_review_page)
    with extract.extraction(inputs, out, True, overwrite, name, device=device, cluster=cluster) as job:
        with loading():
            from figcls.engine.answering import answerer

            classifier = answerer(folder, device, cache, job.cluster, job.store.work / "answers.db")
        job.collect()
        summary = Summary(job.summary, Counter(), 0, page, [])
        first_error = _classify(classifier, job, name, summary)
        job.write()
        if summary.counts:
            table = _for_review(job, summary)
            summary.notes += review([table], page, embed=classifier.embed_figures).notes
    if not summary.counts:
        cause = next(iter(job.summary.first_errors), first_error or "there is no figure")
        raise FigclsError(f"Nothing could be classified; {job.summary.manifest} lists why. The first cause: {cause}")
    return summary


def _classify(classifier: "Answerer", job: extract.Extraction, name: str, summary: Summary) -> str | None:
    """Give each row its answer, and count them into `summary`. The result is the first error, if any."""
    first_error = None
    with progress("Classifying panels", job.summary.images) as advance:
        for part in classifier.stream(_figures(job), advance):
            for figure, answer in zip(part.figures, part.answers(), strict=True):
                cells = {column: answer[column] for column in ("predicted", "confidence", *classifier.flags)}
                error = {"error": answer["error"]} if answer["error"] else {}
                job.manifest.answer(figure.id, cells | {SORTED_BY: name} | error)
                summary.counts.update([] if error else [answer["predicted"]])
                summary.doubtful_cuts += bool(answer["doubtful_cut"])
                first_error = first_error or answer["error"]
    return first_error


def _figures(job: extract.Extraction) -> Iterator[Figure]:
    for rows in batched(job.manifest.to_answer(job.store.out), ROWS_AT_ONCE):
        for figure in manifest_figures(rows, job.summary.manifest):  # without its row, since many wait for workers
            yield replace(figure, caption=figure.text("caption"), columns={})


def _for_review(job: extract.Extraction, summary: Summary) -> Path:
    """The manifest or, if a page cannot hold that, a table of rows at equal steps through it."""
    manifest = job.summary.manifest
    if (rows := job.summary.images + job.summary.errors + job.summary.kept) <= MOST_ON_A_PAGE:
        return manifest
    step = math.ceil(rows / MOST_ON_A_PAGE)
    table = spooled_table(manifest, job.store.work)
    write_table(part := manifest.with_name(REVIEWED), (table[n] for n in range(0, len(table), step)), list(table[0]))
    summary.notes.append(f"The page has one row in {step:,}, as {rows:,} are too many for a browser.")
    return part
