"""Everything a run found, from which its metrics, report and TensorBoard events are made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from figcls.data.figure import Figure
from figcls.evaluation.metrics import Outcomes
from figcls.models.predictions import Predictions


@dataclass
class Table:
    """One analysis: model selection, ablation, top terms or the members of an ensemble."""

    title: str
    method: str
    """A sentence or two on how to read it."""
    rows: list[dict[str, Any]]
    """Floats are shares between 0 and 1 (or differences of them), shown in per cent."""
    chart: str | None = None
    """The column to draw as bars, labelled by the first column."""


@dataclass
class Correlation:
    """The linear correlation between all fused columns, as in the paper's Figure 6."""

    matrix: Tensor
    widths: dict[str, int]
    """The number of columns of each block, in order."""


@dataclass
class Findings:
    """The results of `train` or `evaluate`."""

    experiment: str
    settings: dict[str, Any]
    """The main hyperparameters, flat."""
    splits: dict[str, Predictions]
    """Any of `test`, `val` and `out_of_fold` (the training figures, each predicted by a model that had not seen it).

    If some test figures are related to training figures, `test_unrelated` holds the others.
    """
    label_column: str = "label"
    synthetic: bool = False
    notes: list[str] = field(default_factory=list)
    grouping: str | None = None
    """In one line, what the figures were grouped by."""
    left_out: list[tuple[Figure, str]] = field(default_factory=list)
    """Training figures that could not be used, each with the cause."""
    analyses: dict[str, Table] = field(default_factory=dict)
    correlation: Correlation | None = None
    why_no_out_of_fold: str = ""
    """A sentence, if `splits` lacks that one."""
    missing: dict[str, str] = field(default_factory=dict)
    """By their titles, the analyses that the run lacks, each with the cause."""

    def score_apart(self, related: Sequence[bool]) -> None:
        """Add `test_unrelated`, given which of the test figures are related to training figures."""
        if any(related):
            rows = [row for row, is_related in enumerate(related) if not is_related]
            self.splits["test_unrelated"] = self.splits["test"].select(rows)

    def accuracies(self) -> dict[str, float]:
        """For a logger."""
        scored = {f"accuracy/{name}": Outcomes.of(answers).correct for name, answers in self.splits.items()}
        return {name: float(correct.double().mean()) for name, correct in scored.items() if len(correct)}
