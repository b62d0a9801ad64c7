import gzip
import json
from collections import Counter

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from statsmodels.stats.inter_rater import cohens_kappa

from adjudge import stats
from adjudge.stats.agreement import kappa
from adjudge.stats.bradley_terry import bradley_terry
from adjudge.stats.length_control import length_controlled
from adjudge.stats.prediction_powered import prediction_powered


def raters(both_a, only_first, only_second, both_b):
    cells = {"AA": both_a, "AB": only_first, "BA": only_second, "BB": both_b}
    return zip(*Counter(cells).elements(), strict=True)


def test_the_worked_kappa():
    found = kappa(*raters(95, 25, 15, 65))
    assert (found.observed, found.chance, found.value) == approx((0.8, 0.51, 0.591837), abs=1e-6)
    assert found.band == "moderate"
    theirs = cohens_kappa([[95, 25], [15, 65]])
    assert (found.low, found.high) == approx((theirs.kappa_low, theirs.kappa_upp), abs=0.015)


def test_kappa_at_its_edges():
    assert kappa(*raters(25, 25, 25, 25)).value == 0
    assert kappa(*raters(30, 0, 0, 20)).value == 1
    assert kappa(*raters(5, 20, 20, 5)).band == "worse than chance"
    assert "unstable" in kappa(*raters(97, 1, 1, 1)).warnings[0]
    assert kappa(*raters(10, 0, 0, 0)).value is None


def test_a_few_labels_that_agree_prove_little():
    assert kappa(*raters(3, 0, 0, 3)).low < 0.4


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_agrees_with_statsmodels(weights):
    random = np.random.default_rng(0)
    first = random.integers(1, 6, 300)
    second = np.clip(first + random.integers(-1, 3, 300), 1, 5)
    table = np.histogram2d(first, second, 5)[0]
    assert kappa(first, second, weights=weights).value == approx(
        cohens_kappa(table, wt=weights).kappa
    )


def test_copies_in_one_cluster_do_not_narrow_kappa():
    first, second = raters(20, 5, 5, 20)
    copied = kappa(first * 4, second * 4, clusters=list(range(50)) * 4)
    assert copied.low == approx(kappa(first, second).low, abs=0.01)


@pytest.mark.parametrize("arguments", [("AB", "A"), ("", "")])
def test_kappa_refuses_unpaired_labels(arguments):
    with pytest.raises(ValueError, match="labels"):
        kappa(*arguments)


def corrected_against_alone(draws, truth):
    """Coverage, and the mean width over that from the labels alone."""
    both = [(prediction_powered(judged, labels), stats.mean(labels)) for judged, labels in draws]
    widths = np.mean([[found.high - found.low for found in two] for two in both], axis=0)
    return np.mean([found.low <= truth <= found.high for found, _ in both]), widths[0] / widths[1]


def test_labels_correct_a_biased_judge():
    random = np.random.default_rng(0)

    def draw():
        people = random.random(1000) < 0.45
        judged = np.where(random.random(1000) < 0.25, 1.0, people)
        return judged, np.where(np.arange(1000) < 100, people, np.nan)

    covered, width = corrected_against_alone((draw() for _ in range(600)), 0.45)
    assert covered >= 0.93
    assert width < 0.8


def test_labels_correct_gpt_on_pandalm(data):
    def load(name):
        return json.loads(gzip.decompress((data / "pandalm" / f"{name}.json.gz").read_bytes()))

    votes = [Counter(row[f"annotator{n}"] for n in "123") for row in load("testset-v1")]
    people = np.array([{1: 0, 0: 0.5, 2: 1}[v.most_common(1)[0][0]] for v in votes])
    shares = {"1": 0, "Tie": 0.5, "2": 1, "garbage": np.nan}
    judged = np.array([shares[row["gpt_result"]] for row in load("gpt-3.5-turbo-testset-v1")])
    rows = np.random.default_rng(0).integers(0, 999, (600, 999))
    draws = ((judged[r], np.where(np.arange(999) < 100, people[r], np.nan)) for r in rows)
    covered, width = corrected_against_alone(draws, people.mean())
    assert covered >= 0.93
    assert width < 0.9


def test_length_control_removes_a_taste_for_length():
    random = np.random.default_rng(0)
    gaps = random.normal(150, 200, 3000)
    won = random.random(3000) < expit(2 * np.tanh(gaps / 200))
    found = length_controlled(won, gaps)
    assert won.mean() > 0.65
    assert found.low < 0.5 < found.high < 0.56
    assert length_controlled(won, np.abs(gaps)) is None


def test_two_systems_get_the_log_odds_and_its_error():
    shares = np.array([1.0] * 700 + [0.0] * 300)
    found = bradley_terry(np.zeros(1000, int), np.ones(1000, int), shares)
    assert found.values[1] - found.values[0] == approx(np.log(7 / 3), abs=1e-6)
    assert 2 * found.covariance[1, 1] ** 0.5 == approx((1 / 700 + 1 / 300) ** 0.5, rel=0.08)
    assert found.rank_ranges() == [(2, 2), (1, 1)]


def test_votes_on_one_prompt_count_as_one():
    first, second = np.zeros(2000, int), np.ones(2000, int)
    prompts = np.arange(2000) // 100
    shares = (prompts < 12).astype(float)
    assert bradley_terry(first, second, shares).rank_ranges() == [(2, 2), (1, 1)]
    assert bradley_terry(first, second, shares, prompts).rank_ranges() == [(1, 2), (1, 2)]
