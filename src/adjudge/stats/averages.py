"""The macro average: the unweighted mean of groups' means, for one system and for a pair."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from adjudge.core.estimates import Estimate, Over
from adjudge.stats.estimate import checked_over
from adjudge.stats.intervals import measures_noise, trial_variance, within_items
from adjudge.stats.paired import Pair
from adjudge.stats.significance import sign_flip
from adjudge.stats.strata import Strata
from adjudge.stats.trials import Floats, Integers, ItemScores

_PSEUDO_SCORES = (0.0, 0.0, 1.0, 1.0)
# A group matters on its own if it could cause this share of the variance.
_HEAVY_SHARE = 0.1


def estimate_average(
    scores: ItemScores, strata: Strata, over: Over = "similar-items", level: float = 0.95
) -> Estimate:
    """The groups are fixed, and items are sampled within each. Every item has a value.

    The interval is that of Agresti and Coull (1998), carried over to a sum of groups: a t
    interval with two pseudo-units at 0 and two at 1.
    """
    value = strata.mean(scores.values)
    if checked_over(over) == "these-items" and measures_noise(scores):
        return within_items(scores, value, level, strata.weights)
    centre, variance = strata.padded(scores.values, _PSEUDO_SCORES)
    half = strata.quantile(level) * sqrt(variance)
    low, high = max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half))
    method = f"stratified t with four pseudo-{strata.units.name}"
    return Estimate(value, low, high, level, method, "similar-items")


def average_trial_share(scores: ItemScores, strata: Strata) -> float | None:
    """The part of the average's variance that is due to trials, if every item shows it."""
    total = strata.variance(scores.values)
    if np.isnan(scores.noise).any() or total < 1e-20:
        return None
    return min(1.0, trial_variance(scores, strata.weights) / total)


def averaged_pair(pair: Pair, groups: Integers) -> "AveragedPair":
    """`groups` numbers the group of each item of `pair`."""
    return AveragedPair(pair.baseline, pair.candidate, pair.units, pair.left_out, groups=groups)


@dataclass(frozen=True, kw_only=True)
class AveragedPair(Pair):
    """Two systems on the same items, paired within each group."""

    groups: Integers

    @cached_property
    def strata(self) -> Strata:
        return Strata.of(self.groups, self.units)

    @property
    def weights(self) -> Floats:
        return self.strata.weights

    @property
    def count(self) -> float:
        return self.strata.effective

    def mean(self, values: Floats) -> float:
        return self.strata.mean(values)

    def _spread_of(self, values: Floats) -> float:
        return self.strata.variance(values) * self.count

    def _padded(self, values: Floats, first: float, second: float) -> tuple[float, float]:
        return self.strata.padded(values, (first, second))

    def _quantile(self, level: float) -> float:
        return self.strata.quantile(level)

    def _method(self) -> str:
        return f"stratified paired t with two pseudo-{self.units.name}"

    def _test_between(self) -> tuple[float, str]:
        """The larger p-value of two tests.

        Flipping signs is exact if the systems are level in every group. The t test also holds
        where a lead in a large group is offset by one in a small group that happened not to show.
        """
        from scipy.special import stdtr

        centre, variance = self._padded(self.differences, self.reach, -self.reach)
        by_t = 2 * float(stdtr(self.strata.freedom, -abs(centre) / sqrt(variance)))
        by_signs = sign_flip(
            self.units.totals(self.differences * self.weights / self.weights.max())
        )
        return max(by_t, by_signs), f"stratified sign-flip and t test on {self.units.name}"

    @cached_property
    def reach(self) -> float:
        """The furthest, of all items and of each group that matters: not all may have trials."""
        if self.binary:
            return 1.0
        shares = 1 / self.strata.sizes
        heavy = set(np.flatnonzero(shares >= _HEAVY_SHARE * shares.sum()).tolist())
        if self.units.clustered:
            # A problem's versions in many groups are not as many tries: all can change at once.
            heavy.add(int(shares.argmax()))
        parts = [self.strata.group >= 0, *(self.strata.group == group for group in heavy)]
        return max(
            Pair(self.baseline.take(kept), self.candidate.take(kept), self.units.only(kept)).reach
            for kept in parts
        )
