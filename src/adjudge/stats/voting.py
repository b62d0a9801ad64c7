"""Majority vote over extracted answers."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import lru_cache
from math import lgamma, log

import numpy as np

from adjudge.core.estimates import Estimate, Over
from adjudge.stats.intervals import estimate_mean
from adjudge.stats.passes import enough_trials, of_k_trials
from adjudge.stats.trials import Floats, ItemError, ItemScores, read_trials
from adjudge.stats.units import Clusters

Answers = Iterable[Iterable[Hashable]]
Rows = Iterable[Iterable[float | None]]


def majority_at_k(
    scores: Rows,
    answers: Answers,
    k: int,
    *,
    over: Over = "similar-items",
    clusters: Clusters | None = None,
    level: float = 0.95,
) -> Estimate:
    """The chance that the most common answer of k trials is right (Wang et al., arXiv 2203.11171).

    `scores` and `answers` are both items x trials. The value is the exact mean over every way to
    draw k of an item's trials. Ties are broken at random. None and "" use up a trial but cannot
    vote, and a draw with no vote is wrong.

    Args:
        answers: The answer that each trial gave, in the same shape as `scores`.
    """
    return estimate_mean(item_majorities(scores, answers, k), over, clusters=clusters, level=level)


def item_majorities(scores: Rows, answers: Answers, k: int) -> ItemScores:
    try:
        rows, answer_rows = [list(row) for row in scores], [list(row) for row in answers]
    except TypeError:
        raise ValueError("a vote needs scores and answers as items x trials") from None
    if len(rows) != len(answer_rows):
        raise ValueError(f"there are scores for {len(rows)} items, answers for {len(answer_rows)}")
    uneven = np.array([len(a) != len(b) for a, b in zip(rows, answer_rows, strict=True)], bool)
    if uneven.any():
        raise ItemError("the numbers of scores and answers differ", uneven)
    counts = enough_trials(read_trials(rows), k)
    values = [
        _right(row, given, n, k) if n else np.nan
        for row, given, n in zip(rows, answer_rows, counts.tolist(), strict=True)
    ]
    return of_k_trials(np.clip(values, 0, 1), counts, k)


def _right(scores: list[float | None], answers: list[Hashable], n: int, k: int) -> float:
    votes: Counter[Hashable] = Counter()
    passes: Counter[Hashable] = Counter()
    for score, answer in zip(scores, answers, strict=True):
        if score is not None and score == score and _can_vote(answer):
            votes[answer] += 1
            passes[answer] += int(score)
    chance = 0.0
    for answer, passed in (+passes).items():
        rivals = tuple(sorted(count for other, count in votes.items() if other != answer))
        chance += passed / votes[answer] * _wins(votes[answer], rivals, n, k)
    return chance


def _can_vote(answer: Hashable) -> bool:
    if isinstance(answer, str):
        return bool(answer.strip())
    return answer is not None and answer == answer


@lru_cache(maxsize=65536)
def _wins(votes: int, rivals: tuple[int, ...], n: int, k: int) -> float:
    """The chance that an answer with `votes` of n trials wins among k of them."""
    if k == n:
        return 0.0 if rivals and rivals[-1] > votes else 1 / (1 + rivals.count(votes))
    # Keeping each trial with chance k/n, given that k are kept, is drawing k; but under it the
    # answers' counts are independent, so their distributions multiply as polynomials.
    chance = 0.0
    for drawn in range(max(1, k - (n - votes)), min(votes, k) + 1):
        rest = k - drawn
        threats = [count for count in rivals if count >= drawn] if rest >= drawn else []
        harmless = _kept(n - votes - sum(threats), n, k)[: rest + 1]
        # A tie with t others is won 1/(t+1) of the time: the integral of y^t over [0, 1].
        for y, weight in _quadrature(min(len(threats), rest // drawn) // 2 + 1):
            others = harmless
            for count in threats:
                allowed = _kept(count, n, k)[: drawn + 1].copy()
                allowed[drawn] *= y
                others = np.convolve(others, allowed)[: rest + 1]
            if len(others) > rest:
                chance += weight * _kept(votes, n, k)[drawn] * others[rest]
    return float(chance / _kept(n, n, k)[k])


@lru_cache(maxsize=1024)
def _kept(size: int, n: int, k: int) -> Floats:
    """The probabilities of Binomial(size, k/n), up to k."""
    ways = [
        lgamma(size + 1) - lgamma(j + 1) - lgamma(size - j + 1) for j in range(min(size, k) + 1)
    ]
    kept = np.arange(len(ways))
    return np.asarray(np.exp(ways + kept * log(k / n) + (size - kept) * log(1 - k / n)))


@lru_cache(maxsize=128)
def _quadrature(points: int) -> list[tuple[float, float]]:
    nodes, weights = np.polynomial.legendre.leggauss(points)
    return list(zip(((nodes + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))
