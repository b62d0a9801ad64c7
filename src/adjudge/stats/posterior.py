"""Bayes@N: Hariri et al., "Don't Pass@k", arXiv 2510.04265."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import erfc, hypot, sqrt

import numpy as np

from adjudge.stats.estimate import Posterior, normal_quantile
from adjudge.stats.trials import Floats, Scores, Trials, read_trials


@dataclass(frozen=True)
class ItemPosteriors:
    """Each item's posterior mean and variance, its plain mean weight, and its number of trials."""

    means: Floats
    variances: Floats
    observed: Floats
    trials: Floats
    weights: Floats

    def estimate(self, level: float) -> Posterior:
        """Over the items that have a trial."""
        tried = self.trials > 0
        if not tried.any():
            raise ValueError("nothing was scored")
        value = float(self.means[tried].mean())
        sd = sqrt(self.variances[tried].sum()) / int(tried.sum())
        half = normal_quantile(level) * sd
        low = max(float(self.weights.min()), value - half)
        high = min(float(self.weights.max()), value + half)
        return Posterior(value, low, high, level, "Bayes@N credible interval", "these-items", sd)


def bayes(
    outcomes: Scores,
    weights: Sequence[float] | None = None,
    prior: Scores | None = None,
    *,
    level: float = 0.95,
) -> Posterior:
    """The posterior mean of the weighted score, with its `sd` and a normal credible interval.

    `outcomes` holds categories 0 to C, as items x trials, and `weights` the worth of each: by
    default 0 and 1. `prior` holds earlier outcomes on the same items. Item a has the counts
    v_aj = 1 + prior + observed, with the total T_a and the shares q_aj = v_aj / T_a:

        mean     = 1/M   sum_a sum_j q_aj w_j
        variance = 1/M^2 sum_a (sum_j q_aj w_j^2 - (sum_j q_aj w_j)^2) / (T_a + 1)

    It is a score for ranking on these items, not an estimate of accuracy: the uniform prior pulls
    every item toward the middle. Hariri et al., arXiv 2510.04265.
    """
    earlier = None if prior is None else read_trials(prior)
    return item_posteriors(read_trials(outcomes), weights, earlier).estimate(level)


def item_posteriors(
    outcomes: Trials, weights: Sequence[float] | None, prior: Trials | None = None
) -> ItemPosteriors:
    worth = checked_weights((0, 1) if weights is None else weights)
    seen = _weighed(outcomes, worth)
    counts = outcomes.counts().astype(np.float64)
    total = counts + len(worth)
    first = outcomes.totals(seen) + worth.sum()
    second = outcomes.totals(seen**2) + (worth**2).sum()
    if prior is not None:
        if prior.items != outcomes.items:
            raise ValueError(f"there are {outcomes.items} items, but the prior has {prior.items}")
        earlier = _weighed(prior, worth)
        total += prior.counts()
        first += prior.totals(earlier)
        second += prior.totals(earlier**2)
    means = first / total
    observed = outcomes.totals(seen) / np.maximum(counts, 1)
    return ItemPosteriors(means, (second / total - means**2) / (total + 1), observed, counts, worth)


def checked_weights(weights: Sequence[float]) -> Floats:
    worth = np.asarray(weights, dtype=np.float64)
    if worth.ndim != 1 or len(worth) < 2 or not np.isfinite(worth).all() or not np.ptp(worth):
        raise ValueError("weights must be two or more finite numbers that are not all the same")
    return worth


def _weighed(outcomes: Trials, weights: Floats) -> Floats:
    outcomes.refuse(
        f"with {len(weights)} weights, outcomes must be whole numbers from 0 to {len(weights) - 1}",
        ~np.isin(outcomes.values, np.arange(len(weights))),
    )
    return weights[outcomes.values.astype(np.int64)]


def chance_ahead(baseline: Posterior, candidate: Posterior) -> float:
    """The posterior probability that the candidate is ahead, taking both to be normal."""
    lead = (candidate.value - baseline.value) / hypot(baseline.sd, candidate.sd)
    return erfc(-lead / sqrt(2)) / 2
