"""Which figures a page shows. These functions read the manifest alone and give row numbers."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from figcls.curation.review.guesses import Guess
from figcls.data.figure import Figure
from figcls.errors import FigclsError

TEST_SHARE = 0.2
"""The share of the figures whose groups a sample may take away from training."""


def has_content(figure: Figure) -> bool:
    """Whether there is anything to label. The row of a broken article has neither picture nor text."""
    if figure.image is not None:
        return True
    return bool(figure.caption or figure.fulltext) and not figure.columns.get("error", "").strip()


def in_test(figures: Sequence[Figure]) -> list[bool]:
    """Whether each figure is tested on once it has a label: by its own split, or else by that of its group."""
    groups = {figure.group for figure in figures if figure.split == "test"} - {None}
    return [figure.split == "test" or (not figure.split and figure.group in groups) for figure in figures]


def most_useful(
    figures: Sequence[Figure], guesses: Sequence[Guess], rows: Sequence[int], limit: int, seed: int
) -> list[int]:
    """Up to `limit` of `rows`, in the manifest's order.

    First come the figures that the model doubts or disputes, then unlabelled, labelled and test figures, and those
    with an error. Within each kind the guessed classes, or without guesses the groups, take turns, so that a rare
    class is not crowded out. Within a class the least sure guess is first.
    """
    tested = in_test(figures)

    def kind(row: int) -> int:
        figure, guess = figures[row], guesses[row]
        if figure.columns.get("error", "").strip():
            return 4
        if tested[row]:
            return 3
        if figure.label:
            return 0 if guess.name not in ("", figure.label) else 2
        return 0 if guess.doubt else 1

    rows = random.Random(seed).sample(rows, len(rows))
    rows.sort(key=lambda row: guesses[row].confidence or 0.0)
    turns: Counter[Hashable] = Counter()
    ranks = {}
    for row in rows:
        figure, guess = figures[row], guesses[row]
        queue = kind(row), guess.unfamiliar, guess.name or figure.label or figure.group or row
        ranks[row] = queue[0], turns[queue]
        turns[queue] += 1
    return sorted(sorted(rows, key=ranks.__getitem__)[:limit])


def random_sample(figures: Sequence[Figure], size: int, seed: int) -> list[int]:
    """Up to `size` rows in random order. Every figure that may be tested on has the same chance, labelled or not.

    A test figure takes its whole group out of training. So the groups are laid on a ring in random order, and the
    sample is drawn from one stretch of it, which spares all other groups. If there are training labels already, the
    stretch is no longer than the sample: labels that were picked by hand would follow their group into the test
    split and tilt it, unless the whole group is in the sample anyway.
    """
    reserved = {figure.group for figure in figures if figure.split in ("train", "val")} - {None}
    groups = defaultdict(list)
    for row, figure in enumerate(figures):
        if has_content(figure) and (figure.split == "test" or not (figure.split or figure.group in reserved)):
            groups[figure.group or row].append(row)
    if not groups:
        raise FigclsError(
            "There is nothing to draw a test sample from: every figure, or its group, has the split train or val. "
            "Blank the column 'split' of those that may be tested on, or leave out --sample."
        )
    chance = random.Random(seed)
    ring = [row for rows in chance.sample(list(groups.values()), len(groups)) for row in chance.sample(rows, len(rows))]
    start = chance.randrange(len(ring))
    order = {row: chance.random() for row in ring}
    labelled = any(figures[row].label and figures[row].split != "test" for row in ring)
    length = size if labelled else max(size, round(TEST_SHARE * len(ring)))
    stretch = (ring[start:] + ring[:start])[:length]
    return sorted(stretch, key=order.__getitem__)[:size]
