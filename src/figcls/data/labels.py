"""Class names as people type them: `CT` and `ct` are one class, and so are `1` and `1.0`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from figcls.data.figure import Figure
from figcls.runtime.console import log


def label_key(label: str) -> str:
    """Equal for the spellings of one class. `01` stays apart from `1`, and `1.10` from `1.1`: codes look like that."""
    return re.sub(r"\A(-?\d+)[.,]0+\Z", r"\1", label).casefold()


def spellings(counts: Counter[str], classes: Collection[str] = ()) -> dict[str, str]:
    """For each counted label that is not among `classes`, its class's spelling: that in `classes`, or the commonest."""
    chosen = {label_key(name): name for name in classes}
    for label in sorted(counts, key=lambda label: (len(label), -counts[label], label)):
        chosen.setdefault(label_key(label), label)
    return {label: chosen[label_key(label)] for label in sorted(counts) if label not in classes}


def unify_labels(figures: Sequence[Figure], classes: Collection[str] = ()) -> None:
    """Give each class one of its `spellings`."""
    renamed = spellings(Counter(figure.label for figure in figures if figure.label), classes)
    for figure in figures:
        respell(figure, renamed)


def respell(figure: Figure, renamed: dict[str, str]) -> None:
    figure.label = figure.label and renamed.get(figure.label, figure.label)


def note_spellings(renamed: dict[str, str]) -> None:
    others = defaultdict(list)
    for label, name in renamed.items():
        if label != name:
            others[name].append(label)
    for name, labels in others.items():
        log.warning(f"The label {' and '.join(map(repr, labels))} is taken as {name!r}.")
