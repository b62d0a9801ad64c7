"""The mean over all trials, where an item with more of them weighs more."""

from collections.abc import Iterable

import numpy as np

from adjudge.stats.trials import Flags, ItemScores, Trials, item_means


def pooled_means(trials: Trials, pools: Iterable[Flags]) -> ItemScores:
    """A value for each item, whose plain mean is the pooled rate R = sum(totals) / sum(counts).

    The value is R + (total - R count) / mean(count), the linearised ratio estimator, so the spread
    between items gives the variance of R and of a paired difference. It may lie outside [0, 1].
    Each of the `pools` of items has its own R, and an item in none has its plain mean.
    """
    means, counts = item_means(trials), trials.counts()
    values, tries, noise = means.values.copy(), means.trials.copy(), means.noise.copy()
    for pool in pools:
        if (own := pool & (counts > 0)).any():
            rate = trials.values[own[trials.item]].mean()
            values[own] = rate + (values[own] - rate) * counts[own] / counts[own].mean()
            # Trials that only repeat one verdict say nothing about noise.
            tries[own], noise[own] = 1, np.nan
    return ItemScores(values, tries, noise)
