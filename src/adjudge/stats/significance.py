"""p-values: the sign-flip test, and Holm's correction."""

from collections.abc import Sequence
from math import erfc, exp, lgamma, log, sqrt

import numpy as np

from adjudge.stats.trials import Floats, Integers

# Differences below this are rounding error.
TINY = 1e-12
# Counting takes about this many additions at most: the differences times their steps.
_MOST_WORK = 2e7
_FINEST_GRID = 1024
# Each sign halves the chances; this many halvings can be put off without overflow.
_HALVINGS = 500


def mcnemar(wins: int, losses: int) -> float:
    """Exact and two-sided: 2 P(X <= min(wins, losses)) for X ~ Binomial(wins + losses, 1/2)."""
    tosses, fewer = wins + losses, min(wins, losses)
    if abs(wins - losses) <= 1:
        return 1.0
    # Each term of the tail as a multiple of the last and largest, so that none overflows.
    down = np.arange(fewer, 0, -1)
    tail = 1 + float(np.cumprod(down / (tosses - down + 1)).sum())
    if fewer == 0:
        return 0.5 ** (tosses - 1)
    last = lgamma(tosses + 1) - lgamma(fewer + 1) - lgamma(tosses - fewer + 1) - tosses * log(2)
    return min(1.0, 2 * tail * exp(last))


def sign_flip(differences: Floats) -> float:
    """The chance of a total this far from 0 if each difference were as likely to be its opposite.

    Fisher's randomisation test, which is exact McNemar where all differences have one size. Every
    pattern of signs is counted, with sizes on a grid of at most 1,024 steps. Where that would be
    slow, hundreds of differences are of like size, and their total is taken to be normal.
    """
    moved = differences[np.abs(differences) > TINY]
    sizes = np.abs(moved)
    if not len(moved) or np.ptp(sizes) <= TINY:
        return mcnemar(int((moved > 0).sum()), int((moved < 0).sum()))
    steps = _on_grid(sizes / sizes.max())
    fewer = int(min(steps[moved > 0].sum(), steps[moved < 0].sum()))
    if len(steps) * fewer > _MOST_WORK:
        total = max(0.0, abs(float(moved.sum())) - float(sizes.min()))
        return erfc(total / sqrt(2 * float(sizes @ sizes)))
    # chances[t]: the chance that the differences given a minus sign add up to t steps.
    chances = np.zeros(fewer + 1)
    chances[0] = 1.0
    for start in range(0, len(steps), _HALVINGS):
        some = steps[start : start + _HALVINGS]
        for step in some[some <= fewer].tolist():
            chances[step:] = chances[step:] + chances[:-step]
        chances *= 0.5 ** len(some)
    return min(1.0, 2 * float(chances.sum()))


def _on_grid(shares: Floats) -> Integers:
    """Whole numbers in the proportions of `shares`: exactly so, if a coarse enough grid fits."""
    grids = np.arange(1, _FINEST_GRID + 1)
    for share in np.unique(shares.round(12)).tolist():
        grids = grids[np.abs(grids * share - np.rint(grids * share)) < 1e-7]
        if not len(grids):
            break
    grid = int(grids[0]) if len(grids) else _FINEST_GRID
    return np.maximum(1, np.rint(shares * grid)).astype(np.int64)


def holm(p_values: Sequence[float] | Floats) -> list[float]:
    """p-values adjusted for having made all these tests (Holm 1979), in the order given.

    The i-th smallest of m is multiplied by m - i + 1, and raised to any adjusted before it.
    """
    given = np.asarray(p_values, dtype=np.float64)
    if given.ndim != 1 or not ((given >= 0) & (given <= 1)).all():
        raise ValueError("p-values must be a list of numbers between 0 and 1")
    order = np.argsort(given)
    adjusted = np.empty_like(given)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(len(given), 0, -1))
    return [min(1.0, p) for p in adjusted.tolist()]
