import csv
import itertools
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from adjudge import stats
from adjudge.stats.passes import any_passes_plug_in
from adjudge.stats.significance import holm

rows = st.lists(st.lists(st.integers(0, 1), min_size=4, max_size=7), min_size=1, max_size=12)


def passed(c, n):
    return [1] * c + [0] * (n - c)


def close(expected):
    return approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("c", "n", "ends"),
    [(11964, 14042, (0.846046, 0.857792)), (200, 200, (0.981155, 1)), (0, 300, (0, 0.012643))],
)
def test_wilson(c, n, ends):
    found = stats.mean(passed(c, n))
    assert (found.low, found.high) == close(ends)


@pytest.mark.parametrize(
    ("n", "c", "k", "unbiased", "plug_in"),
    [
        (20, 4, 1, 0.2, 0.2),
        (20, 4, 5, 0.718266, 0.672320),
        (20, 4, 10, 0.956656, 0.892626),
        (10, 3, 3, 0.708333, 0.657),
        (5000, 0, 100, 0, 0),
        (5000, 5000, 100, 1, 1),
    ],
)
def test_pass_at_k(n, c, k, unbiased, plug_in):
    assert stats.pass_at_k([passed(c, n)], k).value == close(unbiased)
    assert any_passes_plug_in(n, c, k) == close(plug_in)


def test_unusable_input_is_named():
    with pytest.raises(ValueError, match="item 1"):
        stats.pass_at_k([[1, 0, 1], [1, 0]], 3)
    with pytest.raises(ValueError, match="nothing was scored"):
        stats.mean([None, [np.nan]])


def test_comparisons():
    totals = stats.unpaired_difference((0.95, 500), (0.955, 500))
    assert (totals.se, totals.z) == (close(0.013452), approx(0.3717, abs=1e-4))
    second = passed(150, 170) + passed(10, 30)
    assert stats.difference(passed(170, 200), second).p_value == close(0.098737)
    found = stats.paired_bootstrap(passed(196, 200), passed(200, 200), 5000)
    assert (found.difference.low, found.difference.high) == close((0.005, 0.04))
    assert (found.p_value, found.verdict) == (0.125, "inconclusive")
    assert "4 disagreements are too few" in found.warnings[0]
    drop = stats.difference(passed(580, 1000), passed(520, 1000))
    assert (drop.difference.value, drop.relative.value) == approx((-0.06, -0.103), abs=5e-4)


def test_bayes():
    outcomes, weights = [[2, 2, 1, 0], [0, 0, 1, 0], [2, 2, 2, 2]], [0, 0.5, 1]
    found = stats.bayes(outcomes, weights)
    assert (found.value, found.sd) == close((0.547619, 0.078065))
    found = stats.bayes(outcomes, weights, prior=[[2, 1], [0, 0], [2, 0]])
    assert (found.value, found.sd) == close((0.518519, 0.070273))


def test_real_aime_trials(data):
    folder, trials = data / "aime-math500-80-trials", {}
    for row in csv.DictReader((folder / "aime_outcomes.csv").read_text().splitlines()):
        trials.setdefault((row["benchmark"], row["model"]), []).append([*map(int, row["outcomes"])])
    table = re.findall(r"^\| (\S+) \| \d+ \| (.*) \|$", (folder / "SOURCE.md").read_text(), re.M)
    assert len(table) == 11
    for model, cells in table:
        figures = [float(cell) for cell in cells.split("|")]
        for year, expected in (("aime2024", figures[:2]), ("aime2025", figures[3:5])):
            scores = trials[year, model]
            found = [stats.mean(scores).value, stats.pass_at_k(scores, 8).value]
            assert found == approx(expected, abs=6e-5)
    qwen = trials["aime2025", "Qwen3-14B"]
    assert (stats.bayes(qwen).value, stats.bayes(qwen).sd) == close((0.738211, 0.005066))
    assert stats.pass_hat_k(qwen, 8).value == close(0.549421)
    assert stats.g_pass_at_k(qwen, 8, 0.5).value == close(0.781706)
    assert stats.mg_pass_at_k(qwen, 8).value == close(0.676917)


def test_agrees_with_scorio_and_statsmodels():
    from scorio import eval as scorio
    from statsmodels.stats.contingency_tables import mcnemar
    from statsmodels.stats.multitest import multipletests
    from statsmodels.stats.proportion import confint_proportions_2indep

    random = np.random.default_rng(0)
    scores = random.integers(0, 2, (25, 12))
    for name in ("pass_at_k", "pass_hat_k", "mg_pass_at_k"):
        assert getattr(stats, name)(scores, 5).value == approx(getattr(scorio, name)(scores, 5))
    assert stats.g_pass_at_k(scores, 5, 0.5).value == approx(scorio.g_pass_at_k_tau(scores, 5, 0.5))
    assert (stats.bayes(scores).value, stats.bayes(scores).sd) == approx(scorio.bayes(scores))
    found = stats.difference(passed(400, 900), [1 - x for x in passed(400, 900)])
    assert found.p_value == approx(mcnemar([[0, 400], [500, 0]]).pvalue)
    p_values = random.random(9) ** 4
    assert holm(p_values) == approx(multipletests(p_values, method="holm")[1])
    ours = stats.unpaired_difference((0.6, 50), (0.75, 80)).difference
    assert (ours.low, ours.high) == approx(confint_proportions_2indep(60, 80, 30, 50, "newcomb"))


@given(rows)
def test_bounds_and_monotonicity(scores):
    for over in ("similar-items", "these-items"):
        found = stats.mean(scores, over)
        assert 0 <= found.low <= found.value <= found.high <= 1
        assert found.low < found.high
    rising = [stats.pass_at_k(scores, k).value for k in (1, 2, 3, 4)]
    falling = [stats.pass_hat_k(scores, k).value for k in (4, 3, 2, 1)]
    assert (np.diff(falling + rising) >= -1e-12).all()


@given(rows)
def test_symmetry_and_sign_flips_by_enumeration(scores):
    other = [row[:3] for row in scores[::-1]]
    one, two = stats.difference(scores, other), stats.difference(other, scores)
    assert one.difference.low == approx(-two.difference.high)
    gaps = np.array([np.mean(b) - np.mean(a) for a, b in zip(scores, other, strict=True)])
    totals = np.array(list(itertools.product((-1, 1), repeat=len(gaps)))) @ gaps
    assert one.p_value == approx((np.abs(totals) >= abs(gaps.sum()) - 1e-9).mean())


@given(rows)
def test_bayes_orders_as_the_mean_does(scores):
    first, second = [row[:4] for row in scores], [row[-4:] for row in scores]
    by_mean = stats.mean(first).value - stats.mean(second).value
    assert stats.bayes(first).value - stats.bayes(second).value == approx(by_mean * 4 / 6)


@given(st.lists(st.sampled_from(["a", "b", "c", ""]), min_size=5, max_size=8), st.integers(1, 5))
def test_majority_by_enumeration(answers, k):
    def right(drawn):
        votes = Counter(answer for answer in drawn if answer)
        top = [answer for answer in votes if votes[answer] == max(votes.values())]
        return ("a" in top) / max(1, len(top))

    expected = np.mean([right(drawn) for drawn in itertools.combinations(answers, k)])
    found = stats.majority_at_k([[answer == "a" for answer in answers]], [answers], k)
    assert found.value == approx(expected)
