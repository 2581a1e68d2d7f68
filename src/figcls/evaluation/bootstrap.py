"""95 % intervals by resampling whole groups, since figures of one article or patient fail together."""

from collections.abc import Sequence

import numpy as np

RESAMPLES = 4000
TAIL = 0.025


def accuracy_interval(correct: np.ndarray, groups: Sequence[str | None]) -> tuple[float, float]:
    """The interval of the share of `correct` (n,) bool. A figure without a group is a group of its own."""
    totals = _group_totals(correct, groups)
    low, high = _percentiles(totals)
    # Resampling cannot draw a failure that it has not seen, so alone it would call a flawless run certain.
    unseen = _unseen_share(len(totals))
    seen = float(correct.mean()) * (1 - unseen)
    return min(low, seen), min(1.0, max(high, seen + unseen))


def difference_interval(first: np.ndarray, second: np.ndarray, groups: Sequence[str | None]) -> tuple[float, float]:
    """The paired interval of the first accuracy less the second, from two (n,) bool arrays on the same figures."""
    totals = _group_totals(first.astype(int) - second.astype(int), groups)
    low, high = _percentiles(totals)
    if low < high:
        return low, high
    unseen = _unseen_share(len(totals))
    return low * (1 - unseen) - unseen, high * (1 - unseen) + unseen


def _group_totals(values: np.ndarray, groups: Sequence[str | None]) -> np.ndarray:
    """(groups, 2): the sum of the values and the number of figures in each group."""
    numbers: dict[str | int, int] = {}
    index = [numbers.setdefault(group or row, len(numbers)) for row, group in enumerate(groups)]
    return np.stack([np.bincount(index, weights=values), np.bincount(index)], axis=1)


def _percentiles(totals: np.ndarray) -> tuple[float, float]:
    # Groups with equal totals are interchangeable, so a resample is one multinomial draw over the few distinct kinds.
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    drawn = np.random.default_rng(0).multinomial(len(totals), counts / len(totals), size=RESAMPLES) @ kinds
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [TAIL, 1 - TAIL])
    return float(low), float(high)


def _unseen_share(groups: int) -> float:
    """The largest share of groups that a sample of this many may miss altogether (Clopper-Pearson, zero events)."""
    return 1 - TAIL ** (1 / groups)
