"""What `extract` says at the end."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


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
