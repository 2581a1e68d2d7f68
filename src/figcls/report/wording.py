"""How numbers and splits are put into words, the same in the terminal, the pages and TensorBoard."""

from collections.abc import Mapping, Sequence
from typing import Any

SPLITS = {"test": "test", "test_unrelated": "test, new groups", "out_of_fold": "out-of-fold", "val": "validation"}
"""In the order in which they are fit to be the headline."""

SYNTHETIC = "Synthetic data: these figures were drawn by figcls, so the scores say nothing about real ones."


def scored_splits(metrics: Mapping[str, Any]) -> list[str]:
    """The splits that have labelled figures, the headline first."""
    return [name for name in SPLITS if name in metrics and metrics[name]["n"]]


def caveats(metrics: Mapping[str, Any]) -> list[str]:
    """What a reader must know before quoting the headline."""
    splits, said = scored_splits(metrics), [SYNTHETIC] if metrics["synthetic"] else []
    if not splits:
        return [*said, "No labelled figure was held out, so there is nothing to score."]
    if splits[0] != "test":
        said.append(f"There are no labelled test figures, so the result is that of the {SPLITS[splits[0]]} figures.")
    if "test_unrelated" in metrics:
        said.append(_overlap(metrics["test"], metrics["test_unrelated"]))
    for name in (name for name in splits if name != "test_unrelated"):
        for key, remark in (("errors", "unreadable, counted as wrong"), ("unlabelled", "unlabelled, not scored")):
            if metrics[name][key]:
                said.append(f"{counted(metrics[name][key], SPLITS[name] + ' figure')} {remark}.")
    if metrics["left_out"]:
        said.append(f"{counted(len(metrics['left_out']), 'figure')} left out of training.")
    return said


def _overlap(test: Mapping[str, Any], unrelated: Mapping[str, Any]) -> str:
    said = (
        f"The model was trained on the groups, or on copies, of {test['n'] - unrelated['n']:,} of the "
        f"{counted(test['n'], 'test figure')}, so the test score may be too high."
    )
    return said + (
        f" On the other {unrelated['n']:,} it is {percent(unrelated['accuracy'])}." if unrelated["n"] else ""
    )


def percent(share: float | None) -> str:
    """`0.9441` as `94.4 %`. Only a flawless score reads 100."""
    if share is None or share != share:
        return "–"
    return f"{points(share)}\N{NO-BREAK SPACE}%"


def interval(ends: Sequence[float]) -> str:
    """`[0.92, 0.96]` as `92.0–96.0 %`."""
    return f"{points(ends[0])}–{percent(ends[1])}"


def counted(number: int, noun: str) -> str:
    """`1 figure`, `1,200 figures`, `2 classes`."""
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def cell(value: Any) -> str:
    """One value of a table, in which floats are shares."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return percent(value)
    return f"{value:,}" if isinstance(value, int) else str(value)


def one_line(text: str) -> str:
    """Text without line breaks, control characters or the stray bytes of a badly encoded file name."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def points(share: float) -> str:
    """A share, or a difference of shares, in percentage points."""
    return f"{min(100 * share, 99.9) if share < 1 else 100 * share:z.1f}".replace("-", "−")
