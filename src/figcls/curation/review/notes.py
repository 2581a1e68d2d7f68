"""Wording that the command and the page share."""

from collections import defaultdict

MOST_CAUSES = 3


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def not_shown(hidden: list[tuple[str, str]]) -> list[str]:
    """A note on the commonest causes, given the name and the cause of each row that is not shown."""
    names = defaultdict(list)
    for name, cause in hidden:
        names[cause.rpartition(": ")[2].rstrip(".")].append(name)  # an error begins with its file
    ranked = sorted(names.items(), key=lambda item: -len(item[1]))
    causes = [f"{cause} ({len(own):,}, such as {own[0]})" for cause, own in ranked[:MOST_CAUSES]]
    causes += [count(len(ranked) - MOST_CAUSES, "other cause")] * (len(ranked) > MOST_CAUSES)
    return [f"Saved but not shown: {count(len(hidden), 'row')}. Why: {'; '.join(causes)}."] if hidden else []
