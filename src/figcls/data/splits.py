"""Splits and folds that never part a group or identical figures.

Each figure has a key, and a key's side is drawn from its hash, so it does not depend on the other figures.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from figcls.data.figure import Figure
from figcls.data.flags import is_true
from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.hashing import hash_bytes

Column = Sequence[Hashable] | np.ndarray
"""One label or key for each figure, as text or numbers."""
RARE, RARE_SHARE = 5, 0.1
"""A class with fewer figures than this, and under this share of the largest class's, has none to spare for a test."""


def assign_splits(figures: Sequence[Figure], keys: Sequence[str], test_share: float = 0.2, seed: int = 0) -> list[str]:
    """`train`, `val` or `test` for each labelled figure.

    A figure keeps its own split, and a blank one follows the others of its key. Of the rest, some are drawn for
    testing, unless the user has given a test split.
    """
    if not 0 <= test_share < 1:
        raise FigclsError(f"The test share must be between 0 and 1, not {test_share}.")
    given = defaultdict(set)
    for figure, key in zip(figures, keys, strict=True):
        if figure.split:
            given[key].add(figure.split)
    _note_parted(figures, keys, {key for key, splits in given.items() if len(splits) > 1})

    sides = {key: min(splits, key=["train", "val", "test"].index) for key, splits in given.items()}
    if not any("test" in splits for splits in given.values()):
        pairs = [(f.label, key) for f, key in zip(figures, keys, strict=True) if sides.get(key, "train") == "train"]
        drawn = _draw(pairs, test_share, f"test:{seed}", fixed=set(given))
        if len({key for _, key in pairs} - drawn) > 1:  # cross-validation needs two
            sides |= dict.fromkeys(drawn, "test")
    return [figure.split or sides.get(key, "train") for figure, key in zip(figures, keys, strict=True)]


def in_sample(figure: Figure) -> bool:
    """Whether the figure is a test figure that `figcls review --sample` drew."""
    return figure.split == "test" and is_true(figure.columns.get("random_sample", ""))


def beside_sample(figures: Sequence[Figure], keys: Sequence[str]) -> list[int]:
    """The figures without a split that share their key with a random sample, which they must not follow into."""
    sampled = {key for figure, key in zip(figures, keys, strict=True) if in_sample(figure)}
    return [row for row, figure in enumerate(figures) if not figure.split and keys[row] in sampled]


def hold_out(labels: Column, keys: Column, share: float, seed: int) -> np.ndarray:
    """Which figures (N,) to validate on: about `share` of the keys, by the rule of `assign_splits`."""
    if not 0 <= share < 1:
        raise FigclsError(f"The validation share must be between 0 and 1, not {share}.")
    pairs = _pairs(labels, keys)
    held = _draw(pairs, share, f"val:{seed}", fixed=set())
    return np.array([key in held for _, key in pairs], dtype=bool)


def folds(labels: Column, keys: Column, k: int, seed: int) -> np.ndarray:
    """Each figure's fold (N,), from 0 to k − 1. With fewer than k keys, each key is a fold.

    The largest keys are placed first, each in the fold that has least of its classes so far.
    """
    if k < 2:
        raise FigclsError(f"Cross-validation needs at least 2 folds, not {k}.")
    pairs = _pairs(labels, keys)
    totals = Counter(label for label, _ in pairs)
    members = defaultdict(list)
    for (label, key), count in Counter(pairs).items():
        members[key].append((label, count))
    sizes = Counter(key for _, key in pairs)

    filled = {label: [0] * k for label in totals}
    fold_sizes, fold_of = [0] * k, {}
    for key in sorted(members, key=lambda key: (-sizes[key], _chance(key, f"fold:{seed}"))):
        costs = [0.0] * k
        for label, count in sorted(members[key], key=str):
            costs = [cost + count * n / totals[label] ** 2 for cost, n in zip(costs, filled[label], strict=True)]
        fold = fold_of[key] = min(zip(costs, fold_sizes, range(k), strict=True))[2]
        fold_sizes[fold] += sizes[key]
        for label, count in members[key]:
            filled[label][fold] += count
    return np.array([fold_of[key] for _, key in pairs], dtype=np.int64)


def _pairs(labels: Column, keys: Column) -> list[tuple[Hashable, Hashable]]:
    plain = [column.tolist() if hasattr(column, "tolist") else column for column in (labels, keys)]
    return list(zip(*plain, strict=True))


def _chance(key: Hashable, salt: str) -> float:
    """A number in [0, 1) that depends on nothing else."""
    return int(hash_bytes(f"{salt}:{key}", 12), 16) / 2**48


def _draw(pairs: Sequence[tuple[Hashable, Hashable]], share: float, salt: str, fixed: set) -> set:
    """The keys to hold out of the (label, key) pairs, none of them `fixed`.

    These are the keys whose chance is below `share`, but for those of very rare classes. Only for a class that this
    leaves on one side alone is the key nearest to the line moved across it: always into training, and out of it if
    every class keeps a key there.
    """
    if not share:
        return set()
    keys_of, labels_of = defaultdict(set), defaultdict(set)
    for label, key in pairs:
        keys_of[label].add(key)
        labels_of[key].add(label)
    sizes = Counter(label for label, _ in pairs)
    least = min(RARE, RARE_SHARE * max(sizes.values(), default=0))
    fixed = fixed.union(*(keys_of[label] for label, size in sizes.items() if size < least))
    chances = {key: _chance(key, salt) for key in labels_of}
    held = {key for key, chance in chances.items() if chance < share and key not in fixed}
    classes = [keys_of[label] for label in sorted(keys_of, key=str)]
    for keys in classes:
        if keys <= held:
            held.remove(max(keys, key=chances.__getitem__))
    for keys in classes:
        if held.isdisjoint(keys):
            for key in sorted(keys - fixed, key=chances.__getitem__):
                if all(len(keys_of[label] - held) > 1 for label in labels_of[key]):
                    held.add(key)
                    break
    return held


def _note_parted(figures: Sequence[Figure], keys: Sequence[str], parted: set[str]) -> None:
    if not parted:
        return
    key = min(parted)
    examples = {
        figure.split: figure.id for figure, own in zip(figures, keys, strict=True) if own == key and figure.split
    }
    log.warning(
        f"The given split parts {len(parted):,} {'group' if len(parted) == 1 else 'groups'} of related or identical "
        f"figures, such as {' and '.join(f'{name} ({split})' for split, name in examples.items())}. "
        "Scores may be too high."
    )
