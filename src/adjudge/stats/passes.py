"""Metrics of k trials drawn from an item's n, of which c passed.

Each is an unbiased estimate from exact integer arithmetic, so n may be in the thousands.
"""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, comb

import numpy as np

from adjudge.core.estimates import Estimate, Over
from adjudge.stats.intervals import estimate_mean
from adjudge.stats.trials import (
    Floats,
    Integers,
    ItemError,
    ItemScores,
    Scores,
    Trials,
    read_trials,
)
from adjudge.stats.units import Clusters

# An item's value from n, c and k.
Rule = Callable[[int, int, int], float]


def pass_at_k(
    scores: Scores,
    k: int,
    *,
    over: Over = "similar-items",
    clusters: Clusters | None = None,
    level: float = 0.95,
) -> Estimate:
    """The chance that at least one of k trials passes: 1 - C(n-c, k) / C(n, k).

    Chen et al., arXiv 2107.03374. It is not the reliability of one call: to get it in use,
    something must pick out the trial that passed.
    """
    values = item_passes(read_trials(scores), k, any_passes)
    return estimate_mean(values, over, clusters=clusters, level=level)


def pass_hat_k(
    scores: Scores,
    k: int,
    *,
    over: Over = "similar-items",
    clusters: Clusters | None = None,
    level: float = 0.95,
) -> Estimate:
    """pass^k, the chance that all of k trials pass: C(c, k) / C(n, k).

    Yao et al., arXiv 2406.12045.
    """
    values = item_passes(read_trials(scores), k, all_pass)
    return estimate_mean(values, over, clusters=clusters, level=level)


def g_pass_at_k(
    scores: Scores,
    k: int,
    threshold: float,
    *,
    over: Over = "similar-items",
    clusters: Clusters | None = None,
    level: float = 0.95,
) -> Estimate:
    """G-Pass@k, the chance that at least a share `threshold` of k trials pass.

    The sum over j >= ceil(threshold k) of C(c, j) C(n-c, k-j) / C(n, k). Liu et al.,
    arXiv 2412.13147. A threshold of 0 asks for one pass, as pass@k does.

    Args:
        threshold: The share of the k trials that must pass, from 0 to 1.
    """
    values = item_passes(read_trials(scores), k, share_passes(threshold))
    return estimate_mean(values, over, clusters=clusters, level=level)


def mg_pass_at_k(
    scores: Scores,
    k: int,
    *,
    over: Over = "similar-items",
    clusters: Clusters | None = None,
    level: float = 0.95,
) -> Estimate:
    """mG-Pass@k: 2/k times the sum of G-Pass@k at the thresholds i/k for i above ceil(k/2).

    Liu et al., arXiv 2412.13147.
    """
    values = item_passes(read_trials(scores), k, most_pass)
    return estimate_mean(values, over, clusters=clusters, level=level)


def any_passes(n: int, c: int, k: int) -> float:
    return (comb(n, k) - comb(n - c, k)) / comb(n, k)


def any_passes_plug_in(n: int, c: int, k: int) -> float:
    """1 - (1 - c/n)^k, which is biased low."""
    return 1 - (1 - c / n) ** k


def all_pass(n: int, c: int, k: int) -> float:
    return comb(c, k) / comb(n, k)


def share_passes(threshold: float) -> Rule:
    if not 0 <= threshold <= 1:
        raise ValueError(f"the threshold of G-Pass@k must lie between 0 and 1, not {threshold!r}")
    # As a fraction, since 0.28 * 25 is a little over 7 in floating point.
    share = Fraction(threshold).limit_denominator(10**6)

    def rule(n: int, c: int, k: int) -> float:
        return sum(_draws(n, c, k, max(1, ceil(share * k))).values()) / comb(n, k)

    return rule


def most_pass(n: int, c: int, k: int) -> float:
    if k < 2:
        raise ValueError("mG-Pass@k needs a k of at least 2; at 1 it is always 0")
    half = ceil(k / 2)
    surplus = sum((passes - half) * ways for passes, ways in _draws(n, c, k, half + 1).items())
    return 2 * surplus / (k * comb(n, k))


def _draws(n: int, c: int, k: int, least: int) -> dict[int, int]:
    """For each number of passes from `least` up, the ways to draw k trials with that many."""
    first = max(least, k - (n - c))
    if first > min(c, k):
        return {}
    ways = {first: comb(c, first) * comb(n - c, k - first)}
    for j in range(first, min(c, k)):
        ways[j + 1] = ways[j] * (c - j) * (k - j) // ((j + 1) * (n - c - k + j + 1))
    return ways


def item_passes(trials: Trials, k: int, rule: Rule) -> ItemScores:
    counts = enough_trials(trials, k)
    base = int(counts.max(initial=0)) + 1
    kinds, kind = np.unique(counts * base + trials.totals().astype(np.int64), return_inverse=True)
    tallies = (divmod(code, base) for code in kinds.tolist())
    values = np.array([rule(n, c, int(k)) if n else np.nan for n, c in tallies])
    return of_k_trials(values[kind], counts, k)


def enough_trials(trials: Trials, k: int) -> Integers:
    """Each item's number of trials, once they are known to be binary and at least k."""
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"k must be a whole number of at least 1, not {k!r}")
    trials.refuse("scores must be 0 or 1", (trials.values != 0) & (trials.values != 1))
    counts = trials.counts()
    if (short := (counts > 0) & (counts < k)).any():
        raise ItemError(f"k = {k} is more than the number of trials", short)
    return counts


def of_k_trials(values: Floats, counts: Integers, k: int) -> ItemScores:
    """n trials are worth at least n/k independent draws of k (Hoeffding 1948).

    The noise is therefore an upper bound, and exact at k = 1.
    """
    draws = counts / k
    noise = np.full(len(values), np.nan)
    np.divide(values * (1 - values), draws - 1, out=noise, where=draws > 1)
    return ItemScores(values, draws, np.minimum(noise, 0.25))
