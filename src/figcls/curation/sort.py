"""`figcls sort`: extract, cut into panels, classify, and write the review page. docs/sort.md is its manual."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from figcls.curation import extract
from figcls.curation.extract.manifest import Answers
from figcls.curation.review import review
from figcls.curation.review.page import is_review_page
from figcls.data.columns import SORTED_BY
from figcls.data.figure import Figure
from figcls.data.sources.manifest import manifest_figures
from figcls.data.taxonomy import spell_out
from figcls.errors import FigclsError
from figcls.runtime.console import progress
from figcls.runtime.outputs import check_file
from figcls.runtime.runs import PRETRAINED, model_folder

if TYPE_CHECKING:
    from figcls.engine.predictor import Predictor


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
) -> Summary:
    """Write the panels of `inputs` into the folder `out`, with their classes in `manifest.csv`, and `review.html`.

    After an interruption, the same call carries on. With `overwrite`, what a person typed into the manifest is kept.
    """
    page = Path(out).expanduser() / "review.html"
    model_folder(model)  # a mistyped name is reported at once
    name = PRETRAINED if model == PRETRAINED else str(Path(model).expanduser().resolve())
    check_file(page, True, is_review_page)
    with extract.extraction(inputs, out, True, overwrite, name, device=device) as job:
        from figcls.engine.predictor import load

        predictor = load(name, device, cache)
        job.collect()
        rows = [row for row in job.manifest.merged(job.store.out, True, True)[1] if row.get("image")]
        answers = _classify(predictor, manifest_figures(rows, job.summary.manifest), name) if rows else {}
        extracted = job.write(answers)
        counts = Counter(answer["predicted"] for answer in answers.values() if answer["predicted"])
        if counts:
            notes = review([extracted.manifest], page, embed=predictor.embed_figures).notes
    if not counts:
        causes = [*extracted.first_errors, *(answer["error"] for answer in answers.values()), "there is no figure"]
        raise FigclsError(f"Nothing could be classified; {extracted.manifest} lists why. The first cause: {causes[0]}")
    return Summary(extracted, counts, sum(bool(answer.get("doubtful_cut")) for answer in answers.values()), page, notes)


def _classify(predictor: "Predictor", figures: Sequence[Figure], name: str) -> Answers:
    answers = {}
    with progress("Classifying panels", len(figures)) as advance:
        for part in predictor.stream(figures, advance):
            for figure, answer in zip(part.figures, part.answers(), strict=True):
                cells = {column: answer[column] for column in ("predicted", "confidence", *predictor.model.flags)}
                answers[figure.id] = cells | {SORTED_BY: name} | ({"error": answer["error"]} if answer["error"] else {})
    return answers
