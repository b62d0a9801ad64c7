"""The edges of the default intervals and tests, and a seeded sample of their calibration."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import beta
from scipy.stats import binom

from adjudge import stats
from adjudge.stats.ranks import lead_bounds
from adjudge.stats.significance import sign_flip


@pytest.mark.parametrize("scores", [[1], [0], [0.5], [[1, 0]], [[1] * 80], [0.3] * 5, [[1, 0]] * 5])
def test_one_item_or_no_variance_gives_a_wide_interval(scores):
    one, two = stats.mean(scores), stats.difference(scores, scores)
    assert one.high - one.low > 0.3
    assert two.difference.high - two.difference.low > 0.3
    assert (two.p_value, two.verdict) == (1, "inconclusive")
    assert two.to_settle.more_items > 0
    within = stats.mean(scores, "these-items")
    assert within.low < within.high


def test_sign_flips_are_counted_exactly_for_many_items():
    # 900 differences of one step and 600 of two: the minus signs total B(900) + 2 B(600) steps.
    gaps = np.repeat([0.5, -0.5, 1, -1], [470, 430, 320, 280])
    doubles = np.arange(601)
    tail = binom.pmf(doubles, 600, 0.5) @ binom.cdf(430 + 2 * 280 - 2 * doubles, 900, 0.5)
    assert sign_flip(gaps) == approx(2 * tail, rel=1e-9)


def test_four_large_differences_among_many_slight_ones_are_only_four():
    gaps = np.concatenate([np.ones(4), np.tile([1e-4, -1e-4], 200)])
    assert sign_flip(gaps) > 1 / 16


def test_the_quick_bound_is_never_below_the_exact_p_value():
    random = np.random.default_rng(0)
    leader, trailers = random.binomial(4, 0.7, 24) / 4, random.binomial(4, 0.5, (100, 24)) / 4
    exact = [sign_flip(leader - row) for row in trailers]
    bounds = lead_bounds(leader, trailers, None)
    assert (bounds >= exact).all()
    assert bounds.min() < 0.01


@pytest.mark.parametrize(("count", "size", "weight"), [(20, 50, 10), (30, 10, 1)])
def test_paired_clusters_are_covered_without_waste(count, size, weight):
    random, clusters = np.random.default_rng(0), np.repeat(np.arange(count), size)

    def scores(mean):
        rates = random.beta(weight * mean, weight * (1 - mean), count)
        return random.random(count * size) < rates[clusters]

    found = [stats.difference(scores(0.7), scores(0.8), clusters=clusters) for _ in range(300)]
    value, low, high = np.array([(d.value, d.low, d.high) for d in (f.difference for f in found)]).T
    assert np.mean((low <= 0.1) & (high >= 0.1)) >= 0.92
    assert np.median(high - low) <= 1.15 * 3.92 * value.std()


def test_graded_scores_allow_for_rare_failures_that_were_not_seen():
    random = np.random.default_rng(0)
    runs = random.uniform(0.5, 0.7, (300, 30)) * (random.random((300, 30)) > 0.05)
    assert np.mean([stats.mean(run).low <= 0.57 for run in runs]) >= 0.95
    steady = np.full(30, 0.6)
    assert np.mean([stats.difference(steady, run).difference.low <= -0.03 for run in runs]) >= 0.95


def test_pass_at_k_near_the_ceiling_allows_for_items_that_never_pass():
    random = np.random.default_rng(0)
    truth = 1 - beta(0.95, 0.05 + 8) / beta(0.95, 0.05)
    runs = random.random((300, 200, 16)) < random.beta(0.95, 0.05, (300, 200, 1))
    found = [stats.pass_at_k(run, 8) for run in runs]
    assert np.mean([estimate.low <= truth <= estimate.high for estimate in found]) >= 0.92


def test_the_items_said_to_settle_it_do():
    random = np.random.default_rng(0)
    first = random.uniform(0.3, 0.7, 20)
    gaps = 0.02 + 0.1 * np.resize([1, -1], 20) * np.repeat(random.uniform(0.5, 1.5, 10), 2)
    items = 20 + stats.difference(first, first + gaps).to_settle.more_items
    picks = random.integers(20, size=(150, items))
    verdicts = [stats.difference(first[at], (first + gaps)[at]).verdict for at in picks]
    assert verdicts.count("better") / len(picks) == approx(0.8, abs=0.08)
