"""Intervals and tests that stay valid however often one looks, and whenever one stops.

A betting confidence sequence (Waudby-Smith and Ramdas, arXiv 2010.09686). To test that the mean of
values x in [0, 1] is at most m, start with 1 and multiply it, for each value, by

    1 + bet * weight * (x / m - 1)

If the mean is at most m, the wealth ever reaches 1 / a with probability at most a (Ville's
inequality). The wealth is averaged over fixed bets, and the other side is the same on 1 - x. A
cluster is one value, its mean, weighted by its size over the largest possible size.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

BETS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.75])
Floats = NDArray[np.float64]


@dataclass
class Watch:
    """Follows values in [low, high], one at a time, until their mean is clearly off `bound`."""

    bound: float
    low: float = 0.0
    high: float = 1.0
    level: float = 0.95
    _log_wealth: Floats = field(default_factory=lambda: np.zeros((2, len(BETS))), init=False)

    def add(self, value: float, weight: float = 1.0) -> int:
        """1 if the mean is now shown to be above the bound, -1 if below, otherwise 0."""
        span = self.high - self.low
        x, m = (value - self.low) / span, (self.bound - self.low) / span
        self._log_wealth += np.log1p(np.outer([_gain(x, m), _gain(1 - x, 1 - m)], BETS * weight))
        above, below = _mixed(self._log_wealth) >= _log_goal(self.level)
        return int(above) - int(below)


def interval(values: Floats, weights: Floats, level: float) -> tuple[float, float]:
    """The means in [0, 1] that the bets have not ruled out."""
    pairs, counts = np.unique(np.stack([values, weights]), axis=1, return_counts=True)
    x, w = pairs
    return _lower_end(x, w, counts, level), 1 - _lower_end(1 - x, w, counts, level)


def p_value(values: Floats, weights: Floats, bound: float) -> float:
    """Two-sided, for the claim that the mean is `bound`."""
    above = _log_wealth(values, weights, 1, bound)
    below = _log_wealth(1 - values, weights, 1, 1 - bound)
    return math.exp(min(0.0, math.log(2) - max(above, below)))


def in_units(
    values: Floats, clusters: Sequence[Hashable] | None, largest: int = 1
) -> tuple[Floats, Floats, NDArray[np.int64]]:
    """The mean, weight and size of each cluster, in order of first appearance."""
    if clusters is None:
        clusters = range(len(values))
    places: dict[Hashable, int] = {}
    unit = np.array([places.setdefault(cluster, len(places)) for cluster in clusters])
    sizes = np.bincount(unit)
    return np.bincount(unit, values) / sizes, sizes / max(largest, sizes.max()), sizes


def _gain(x: float | Floats, m: float) -> float | Floats:
    # At m = 0, any value above 0 refutes the claim outright.
    return x / max(m, 1e-12) - 1


def _log_goal(level: float) -> float:
    return math.log(2 / (1 - level))


def _mixed(log_wealth: Floats) -> Floats:
    mixed: Floats = np.logaddexp.reduce(log_wealth, axis=-1) - math.log(len(BETS))
    return mixed


def _log_wealth(x: Floats, weights: Floats, counts: NDArray[np.int64] | int, m: float) -> float:
    return float(_mixed((np.log1p(np.outer(BETS, weights * _gain(x, m))) * counts).sum(axis=1)))


def _lower_end(x: Floats, weights: Floats, counts: NDArray[np.int64], level: float) -> float:
    refuted, standing = 0.0, 1.0
    for _ in range(40):  # The wealth falls as m rises, so halving finds the end.
        m = (refuted + standing) / 2
        if _log_wealth(x, weights, counts, m) >= _log_goal(level):
            refuted = m
        else:
            standing = m
    return refuted
