"""What a caption says about the panels of its figure."""

import re

MARK = re.compile(r"(?:\(\s*|(?:^|[.;:])\s*)([a-p](?:\s*(?:[,–-]|and|&)\s*[a-p])*)\s*(?:\)|[,.:]\s)", re.IGNORECASE)
"""As in `(A)`, `(a–c)`, `(A and D)`, or at the start of a sentence `B,` and `b)`."""


def count_panels(caption: str) -> int:
    """How many panels share the caption, going by its letters. One lone letter is more likely something else."""
    letters = {letter for mark in MARK.findall(caption) for letter in re.findall(r"\b[a-p]\b", mark.lower())}
    return min(ord(max(letters)) - ord("a") + 1, 2 * len(letters)) if len(letters) > 1 else 1
