"""95 % intervals by resampling whole groups, since figures of one article or patient fail together."""

from collections.abc import Sequence

import numpy as np

RESAMPLES = 4000
TAIL = 0.025
FEW = 50
"""With more groups than this on which two runs differ, resampling is close enough to the exact test."""


def accuracy_interval(correct: np.ndarray, groups: Sequence[str | None]) -> tuple[float, float]:
    """The interval of the share of `correct` (n,) bool. A figure without a group is a group of its own."""
    totals = _group_totals(correct, groups)
    low, high = _percentiles(totals)
    # Resampling cannot draw a failure that it has not seen, so alone it would call a flawless run certain.
    missed = _unseen_share(len(totals))
    seen = float(correct.mean()) * (1 - missed)
    return min(low, seen), min(1.0, max(high, seen + missed))


def difference_interval(first: np.ndarray, second: np.ndarray, groups: Sequence[str | None]) -> tuple[float, float]:
    """The paired interval of the first accuracy less the second, from two (n,) bool arrays on the same figures."""
    totals = _group_totals(first.astype(int) - second.astype(int), groups)
    low, high = _percentiles(totals)
    # Resampling a few groups that differ, all one way, never draws one that differs the other way.
    exact_low, exact_high = _sign_interval(totals)
    return min(low, exact_low), max(high, exact_high)


def _sign_interval(totals: np.ndarray) -> tuple[float, float]:
    """The interval that the exact sign test gives where few groups differ. It holds 0 just when that test allows it."""
    from scipy.special import betaincinv

    wins, losses = int((totals[:, 0] > 0).sum()), int((totals[:, 0] < 0).sum())
    difference, at_stake = totals[:, 0].sum() / totals[:, 1].sum(), np.abs(totals[:, 0]).sum() / totals[:, 1].sum()
    if not wins + losses:
        return -_unseen_share(len(totals)), _unseen_share(len(totals))
    if wins + losses > FEW:
        return float(difference), float(difference)
    least = betaincinv(wins, losses + 1, TAIL) if wins else 0  # Clopper-Pearson, for the share of wins
    most = betaincinv(wins + 1, losses, 1 - TAIL) if losses else 1
    return float(at_stake * (2 * least - 1)), float(at_stake * (2 * most - 1))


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
