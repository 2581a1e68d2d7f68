"""Draw a random sample, on which a person's labels measure how often a model is right."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from figcls.curation.review.notes import count
from figcls.data.columns import SORTED_BY
from figcls.data.figure import Figure
from figcls.data.groups import find_groups
from figcls.data.splits import in_sample
from figcls.errors import FigclsError


@dataclass
class Sample:
    """Some rows of a manifest, in the random order in which they are to be labelled."""

    rows: list[int]
    groups: dict[int, str]
    """Of each row that could have been drawn, or that is kept for training."""
    whole: bool
    """Whether it is drawn from all groups. If not, figures of one group count as one for the accuracy's interval."""
    notes: list[str]


def draw_sample(figures: Sequence[Figure], rows: Sequence[int], size: int, seed: int) -> Sample:
    """Up to `size` of `rows`, labelled or not. Each group gives its share, and an earlier sample is carried on.

    A new model is not trained on the groups of test figures, so half of the groups are spared for it. The figures
    of `figcls sort` need none spared: training only corrects their model, and takes corrections from every group.
    """
    keys = find_groups([figures[row] for row in rows], [None] * len(rows)).keys()
    groups, chance = dict(zip(rows, keys, strict=True)), random.Random(seed)
    reserved = {groups[row] for row in rows if figures[row].split in ("train", "val")}
    earlier = [row for row in rows if in_sample(figures[row])]
    members = defaultdict(list)
    for row in chance.sample(rows, len(rows)):
        figure = figures[row]
        may_be_tested = figure.split == "test" or not (figure.split or groups[row] in reserved)
        if may_be_tested and not figure.skip and not in_sample(figure):
            members[groups[row]].append(row)
    if not members and not earlier:
        raise FigclsError(
            "There is nothing to draw a test sample from: every figure, or its group, has the split train or val, or "
            "is set aside. Blank the column 'split' of those that may be tested on, or leave out --sample."
        )

    # Sorted first, since the order in which the groups turned up above favours the large ones.
    names, wanted = chance.sample(sorted(members), len(members)), max(size - len(earlier), 0)
    corrects = SORTED_BY in figures[rows[0]].columns
    if not corrects and 2 * size > len(names):
        names = _half_of(names, members, {groups[row] for row in earlier}, wanted)
    drawn = earlier + _evenly([row for name in names for row in members[name]], wanted, chance)
    sample = Sample(drawn, groups, whole=len(names) == len(members) and not reserved, notes=[])
    sample.notes = _notes(figures, sample, corrects)
    return sample


def _half_of(names: list[str], members: dict[str, list[int]], taken: set[str], size: int) -> list[str]:
    """Half of the groups, those that are `taken` first, or more if they hold fewer figures than `size`."""
    names = sorted(names, key=lambda name: name not in taken)
    number = math.ceil(len(names) / 2)
    held = sum(len(members[name]) for name in names[:number])
    while held < size and number < len(names):
        held, number = held + len(members[names[number]]), number + 1
    return names[:number]


def _evenly(rows: list[int], size: int, chance: random.Random) -> list[int]:
    """Systematic sampling: rows at equal steps from a random start, so that each has the same chance."""
    if not (size := min(size, len(rows))):
        return []
    start = chance.randrange(len(rows))
    return chance.sample([rows[(start + step * len(rows)) // size] for step in range(size)], size)


def _notes(figures: Sequence[Figure], sample: Sample, corrects: bool) -> list[str]:
    drawn, tested = set(sample.rows), {sample.groups[row] for row in sample.rows}
    notes = [
        f"This is a random sample of {len(drawn):,} of the {count(len(sample.groups), 'figure')}, "
        f"from {count(len(tested), 'group')}. What you label here becomes the test split."
    ]
    splits = Counter(figures[row].split for row in sample.groups if row not in drawn and figures[row].label)
    if reserved := sum(figures[row].split in ("train", "val") for row in sample.groups):
        notes.append(f"Not drawn from: {count(reserved, 'figure')} with the split train or val, and their groups.")
    if splits["test"]:
        notes.append(f"The table's own test split stays, with {count(splits['test'], 'more labelled figure')}.")
    withheld = drawn if corrects else {row for row, group in sample.groups.items() if group in tested}
    if lost := sum(bool(figures[row].label) and not figures[row].split for row in withheld):
        notes.append(f"Training will lose {count(lost, 'labelled figure')}, to keep the test fair.")
    if 4 * (left := len(sample.groups) - len(withheld)) < len(sample.groups):
        notes.append(
            f"The sample leaves {count(left, 'figure')} to train on. "
            "Take a smaller one, or add figures from other groups."
        )
    return notes
