"""The paired percentile bootstrap."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from adjudge.core.estimates import Estimate
from adjudge.core.notices import Notice
from adjudge.stats.estimate import Comparison, verdict_of
from adjudge.stats.paired import Pair, paired
from adjudge.stats.significance import TINY
from adjudge.stats.trials import Floats, Integers, Scores, item_means, read_trials
from adjudge.stats.units import Clusters

_FEWEST_TO_RESAMPLE = 20
_DRAWS_AT_ONCE = 1 << 18
# Means are told apart to this many places, which bounds how many distinct ones are kept.
_PLACES = 6


def paired_bootstrap(
    baseline: Scores,
    candidate: Scores,
    resamples: int = 10_000,
    *,
    clusters: Clusters | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> Comparison:
    """`difference`, with the percentile interval of Efron (1979) from resampled items or clusters.

    The p-value is still the exact test's, and a verdict needs both. With fewer than 20
    disagreements the interval is too narrow, and the result carries a warning.

    Args:
        resamples: How many times to resample; at least 100.
        seed: The seed of the resampling. The same seed gives the same interval.
    """
    first, second = item_means(read_trials(baseline)), item_means(read_trials(candidate))
    pair = paired(first, second, clusters)
    exact = pair.comparison("similar-items", level)
    interval, notices = resampled(pair, resamples, level, seed)
    verdict = verdict_of(interval, exact.p_value)
    return structs.replace(
        exact,
        difference=interval,
        verdict=verdict,
        to_settle=pair.to_settle(interval) if verdict == "inconclusive" else None,
        notices=exact.notices + notices,
    )


def resampled(
    pair: Pair, resamples: int = 10_000, level: float = 0.95, seed: int = 0
) -> tuple[Estimate, list[Notice]]:
    """The percentile interval of the difference, and notices about it."""
    if resamples < 100:
        raise ValueError(f"a bootstrap needs at least 100 resamples, not {resamples}")
    totals, moved = pair.units.totals(pair.differences), pair.moved
    notices = []
    if moved < _FEWEST_TO_RESAMPLE:
        what = "disagreement is" if moved == 1 else "disagreements are"
        notices.append(
            Notice(
                "bootstrap",
                (
                    f"{moved} {what} too few for a bootstrap, whose interval is then too narrow; "
                    "go by the exact test"
                ),
            )
        )
    low, high = _percentiles(_Population.of(totals, pair.units.sizes), resamples, level, seed)
    if high - low < TINY:
        notices.append(
            Notice("bootstrap", "the resamples hardly differ, so the interval is the default one")
        )
        return pair.estimate("similar-items", level), notices
    value, method = float(pair.differences.mean()), f"percentile bootstrap ({resamples:,})"
    estimate = Estimate(value, min(low, value), max(high, value), level, method, "similar-items")
    return estimate, notices


@dataclass(frozen=True)
class _Population:
    """The distinct kinds of unit: each one's total, its size, and how many there are of it."""

    totals: Floats
    sizes: Floats
    counts: Integers

    @classmethod
    def of(cls, totals: Floats, sizes: Floats) -> "_Population":
        if np.ptp(sizes):
            kinds, counts = np.unique(totals.round(12) + 1j * sizes, return_counts=True)
            return cls(kinds.real, kinds.imag, counts)
        distinct, counts = np.unique(totals.round(12), return_counts=True)
        return cls(distinct, np.full(len(distinct), sizes[0]), counts)

    def means(self, resamples: int, random: np.random.Generator) -> Floats:
        """Up to `resamples` resampled means, as many as fit in a fixed amount of memory."""
        units = int(self.counts.sum())
        # Drawing how many of each kind is quicker than drawing units, unless most are distinct.
        if len(self.counts) * 8 <= units:
            rows = min(resamples, max(1, _DRAWS_AT_ONCE // len(self.counts)))
            drawn = random.multinomial(units, self.counts / units, rows)
            return np.asarray(
                np.einsum("ij,j", drawn, self.totals) / np.einsum("ij,j", drawn, self.sizes)
            )
        picks = random.integers(
            units, size=(min(resamples, max(1, _DRAWS_AT_ONCE // units)), units)
        )
        totals, sizes = np.repeat(self.totals, self.counts), np.repeat(self.sizes, self.counts)
        return np.asarray(totals[picks].sum(axis=1) / sizes[picks].sum(axis=1))


def _percentiles(
    population: _Population, resamples: int, level: float, seed: int
) -> tuple[float, float]:
    """Keeps a tally of distinct means, so that memory does not grow with `resamples`."""
    random = np.random.default_rng(seed)
    means, tally = np.empty(0), np.empty(0)
    left = resamples
    while left:
        new, counts = np.unique(population.means(left, random).round(_PLACES), return_counts=True)
        left -= int(counts.sum())
        means, kind = np.unique(np.concatenate([means, new]), return_inverse=True)
        tally = np.bincount(kind, np.concatenate([tally, counts])).astype(np.float64)
    tail = (1 - level) / 2 * resamples
    low, high = means[np.searchsorted(np.cumsum(tally), [tail, resamples - tail])]
    return float(low), float(high)
