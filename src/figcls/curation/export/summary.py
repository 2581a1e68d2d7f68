"""What an export holds and what it left out, for the user and the data card."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from figcls.curation.export.filters import Filters
from figcls.curation.export.licences import NONCOMMERCIAL
from figcls.curation.export.reading import Table
from figcls.curation.export.selection import Selection
from figcls.data.taxonomy import spell_out


@dataclass
class Summary:
    """What `export` wrote."""

    out: Path
    rows: int
    """In the source."""
    left_out: dict[str, int]
    """For each filter that was on, in order, the rows that it took."""
    settings: dict[str, str]
    """What turned each of those on."""
    classes: list[str]
    by_person: Counter[str]
    by_model: Counter[str]
    licences: Counter[str]
    splits: dict[str, int]
    models: list[str]
    notes: list[str]

    @classmethod
    def of(cls, out: Path, table: Table, chosen: Selection, filters: Filters) -> "Summary":
        person, model = (
            Counter({name: n for (name, labelled), n in chosen.classes.items() if name and labelled is wanted})
            for wanted in (True, False)
        )
        notes = [f"The first unreadable picture: {chosen.first_error}"] if chosen.first_error else []
        if unclassed := chosen.classes["", False]:
            notes.append(
                f"{unclassed:,} of the figures have no class. `figcls sort` and `figcls predict` give them one."
            )
        return cls(
            out,
            len(table.rows),
            {reason.value: chosen.left_out[reason] for reason in filters.active},
            {reason.value: setting for reason, setting in filters.active.items()},
            chosen.class_names,
            person,
            model,
            chosen.licences,
            {split: len(rows) for split, rows in chosen.splits.items()},
            sorted(chosen.models),
            notes + table.notes,
        )

    @property
    def exported(self) -> int:
        return sum(self.splits.values())

    @property
    def restricted(self) -> int:
        """The figures whose licence is not known to allow passing on a panel."""
        return sum(count for code, count in self.licences.items() if code not in NONCOMMERCIAL)

    def left_out_text(self) -> str:
        taken = (f"{count:9,}  {reason}" for reason, count in self.left_out.items())
        return "\n".join([f"Left out, of {self.rows:,} rows:", *taken, *self.notes])

    def __str__(self) -> str:
        lines = [
            f"Exported {self.exported:,} figures to {self.out}: {self.by_person.total():,} labelled by a person, "
            f"{self.by_model.total():,} by a model.",
            *(f"{count:9,}  {spell_out(name)}" for name, count in (self.by_person + self.by_model).most_common()),
            self.left_out_text(),
        ]
        if self.restricted:
            lines.append(
                f"{self.restricted:,} of the figures have no known licence that lets you pass on their panels. "
                "--licence commercial or noncommercial leaves them out."
            )
        return "\n".join(lines)
