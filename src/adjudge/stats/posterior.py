"""Bayes@N: Hariri et al., "Don't Pass@k", arXiv 2510.04265."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, erfc, hypot, sqrt

import numpy as np

from adjudge.core.estimates import Estimate
from adjudge.stats.estimate import (
    POWER_Z,
    Comparison,
    Posterior,
    ToSettle,
    normal_quantile,
    verdict_of,
)
from adjudge.stats.paired import Pair
from adjudge.stats.significance import TINY
from adjudge.stats.strata import item_weights
from adjudge.stats.trials import Flags, Floats, Integers, Scores, Trials, read_trials


@dataclass(frozen=True)
class ItemPosteriors:
    """Each item's posterior mean and variance, its plain mean weight, and its number of trials."""

    means: Floats
    variances: Floats
    observed: Floats
    trials: Floats
    weights: Floats

    def estimate(
        self, level: float, only: Flags | None = None, groups: Integers | None = None
    ) -> Posterior:
        """Over `only` some items; by default, those that have a trial. `groups` weigh the same."""
        tried = self.trials > 0 if only is None else only
        if not tried.any():
            raise ValueError("nothing was scored")
        shares = item_weights((np.zeros(len(tried), np.int64) if groups is None else groups)[tried])
        value = float(np.average(self.means[tried], weights=shares / shares.max()))
        sd = sqrt((self.variances[tried] * shares**2).sum())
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

    Item a has the counts v_aj = 1 + prior + observed, with the total T_a and the shares
    q_aj = v_aj / T_a:

        mean     = 1/M   sum_a sum_j q_aj w_j
        variance = 1/M^2 sum_a (sum_j q_aj w_j^2 - (sum_j q_aj w_j)^2) / (T_a + 1)

    It is a score for ranking on these items, not an estimate of accuracy: the uniform prior pulls
    every item toward the middle. Hariri et al., arXiv 2510.04265.

    Args:
        outcomes: The category of each trial, from 0 to C, as items x trials.
        weights: The worth of each category. By default there are two, worth 0 and 1.
        prior: Earlier outcomes on the same items, also as items x trials.
    """
    earlier = None if prior is None else read_trials(prior)
    return item_posteriors(read_trials(outcomes), weights, earlier).estimate(level)


def item_posteriors(
    outcomes: Trials, weights: Sequence[float] | None, prior: Trials | None = None
) -> ItemPosteriors:
    given = checked_weights((0, 1) if weights is None else weights)
    least = given.min()
    worth = given - least  # So that the variance is not a difference of large numbers.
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
    variances = (second / total - means**2) / (total + 1)
    return ItemPosteriors(means + least, variances, observed + least, counts, given)


SOUND_WEIGHTS = "two or more numbers up to 1e12, not all the same"


def checked_weights(weights: Sequence[float]) -> Floats:
    worth = np.asarray(weights, dtype=np.float64)
    if worth.ndim != 1 or len(worth) < 2 or not (abs(worth) <= 1e12).all() or np.ptp(worth) < TINY:
        raise ValueError(f"weights must be {SOUND_WEIGHTS}")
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


def posterior_comparison(
    baseline: Posterior, candidate: Posterior, pair: Pair, tests: int = 1
) -> Comparison:
    """The paper's rule: two systems differ when their credible intervals do not overlap."""
    lead, level = candidate.value - baseline.value, baseline.level
    sd = hypot(baseline.sd, candidate.sd)
    half = normal_quantile(level) * sd
    difference = Estimate(lead, lead - half, lead + half, level, baseline.method, "these-items")
    p_value = erfc(abs(lead) / sd / sqrt(2))
    apart = candidate.low > baseline.high or candidate.high < baseline.low
    verdict = verdict_of(difference, p_value) if apart else "inconclusive"
    target = abs(lead) if abs(lead) > TINY else min(0.01, half / 2)
    needed = POWER_Z * sd + max(
        normal_quantile(level) * (baseline.sd + candidate.sd),
        normal_quantile(1 - (1 - level) / tests) * sd,
    )
    # A posterior's variance falls as 1 / (trials + 3) with two categories and no prior.
    weight = float(min(pair.baseline.trials.mean(), pair.candidate.trials.mean())) + 3
    to_settle = ToSettle(target, None, max(1, ceil(weight * ((needed / target) ** 2 - 1))))
    return Comparison(
        difference=difference,
        p_value=p_value,
        verdict=verdict,
        items=len(pair.baseline),
        test="overlap of credible intervals",
        wins=pair.wins,
        losses=pair.losses,
        to_settle=to_settle if verdict == "inconclusive" or tests > 1 else None,
    )
