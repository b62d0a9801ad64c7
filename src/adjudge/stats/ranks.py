"""Ranks, their ranges, and how they settle as trials grow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from adjudge.stats.passes import any_passes
from adjudge.stats.significance import TINY, holm
from adjudge.stats.trials import Floats, Integers

# A sum of random signs has at most this many times a normal tail (Bentkus and Dzindzalieva 2015).
_TAIL_RATIO = 3.18


def ranks_of(scores: Sequence[float]) -> list[int]:
    """1 for the highest. Equal scores share the better rank."""
    values = np.asarray(scores)
    return [1 + int((values > score + TINY).sum()) for score in scores]


def beaten(
    systems: int, p_values: Mapping[tuple[int, int], float], level: float = 0.95
) -> list[list[int]]:
    """For each system, those that it is shown to be ahead of, after Holm's correction.

    `p_values` has one for every (leader, trailer).
    """
    behind: list[list[int]] = [[] for _ in range(systems)]
    for (leader, trailer), p in zip(p_values, holm(list(p_values.values())), strict=True):
        if p < 1 - level:
            behind[leader].append(trailer)
    return behind


def rank_ranges(behind: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """Each system's best and worst plausible rank, from what is `beaten`. They hold all at once."""
    ahead = Counter(chain.from_iterable(behind))
    return [(1 + ahead[system], len(behind) - len(own)) for system, own in enumerate(behind)]


def consistent_ranks(
    merits: Sequence[tuple[float, ...]], behind: Sequence[Sequence[int]]
) -> tuple[list[int], list[list[int]]]:
    """Ranks by merit, but with no system above one that beats it; and all that each then beats.

    A system also beats whatever is beaten by one that it beats.
    """
    left, order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True), []
    while left:
        outdone = {trailer for leader in left for trailer in behind[leader]}
        order.append(next((system for system in left if system not in outdone), left[0]))
        left.remove(order[-1])
    below: dict[int, set[int]] = {}
    for system in reversed(order):
        direct = below.keys() & behind[system]
        below[system] = direct.union(*(below[other] for other in direct))
    systems = range(len(merits))
    return [order.index(one) + 1 for one in systems], [sorted(below[one]) for one in systems]


def lead_bounds(leader: Floats, trailers: Floats, clusters: Integers | None) -> Floats:
    """For each row of `trailers`, a quick upper bound on the sign-flip p-value of `leader`'s lead.

    It is 1 where `leader` is not ahead. NaN is a gap.
    """
    from scipy.special import ndtr

    leads = np.nan_to_num(leader - trailers, copy=False)
    if clusters is not None:
        order = np.argsort(clusters, kind="stable")
        starts = np.unique(clusters[order], return_index=True)[1]
        leads = np.add.reduceat(leads[:, order], starts, axis=1)
    z = leads.sum(axis=1) / np.sqrt(np.einsum("ij,ij->i", leads, leads) + TINY)
    return np.asarray(np.minimum(1.0, 2 * _TAIL_RATIO * ndtr(-z)))


def kendall_tau(scores: Floats, reference: Floats) -> Floats:
    """Tau-b of each row of `scores` with `reference`; 0 where either ties every system."""
    first, second = np.triu_indices(len(reference), 1)

    def order(values: Floats) -> Floats:
        gaps = values[..., first] - values[..., second]
        return np.asarray(np.sign(gaps) * (np.abs(gaps) > TINY))

    wanted = order(reference)
    taus = []
    for row in scores:
        seen = order(row)
        taus.append(seen @ wanted / max(1.0, float(np.sqrt((seen @ seen) * (wanted @ wanted)))))
    return np.array(taus)


def drawn_scores(
    rates: Sequence[Floats], trials: int, ks: Sequence[int], draws: int, random: np.random.Generator
) -> dict[int, Floats]:
    """For each k, pass@k as draws x systems, from `trials` new trials at each item's rate.

    With equal trials and a uniform prior, Bayes@N orders systems exactly as pass@1 does.
    """
    tables = {k: np.array([any_passes(trials, c, k) for c in range(trials + 1)]) for k in ks}
    scores = {k: np.empty((draws, len(rates))) for k in ks}
    for system, item_rates in enumerate(rates):
        passed = random.binomial(trials, item_rates, (draws, len(item_rates)))
        for k, table in tables.items():
            scores[k][:, system] = table[passed].mean(axis=1)
    return scores
