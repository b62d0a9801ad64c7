"""The rule that races many systems, and its replay of recorded scores."""

import math

import numpy as np
import pytest

from adjudge import stats
from adjudge.stats.racing import Race


def field(rng, rates, items, trials=()):
    return {
        f"s{place}": (rng.random((items, *trials)) < rate).astype(float)
        for place, rate in enumerate(rates)
    }


@pytest.mark.parametrize("kind", ["binary", "trials", "graded", "clustered"])
def test_two_systems_stop_where_their_comparison_does(kind):
    rng = np.random.default_rng(0)
    for lead in (-0.2, 0, 0.1, 0.3):
        scores = field(rng, [0.5, 0.5 + lead], 900, [3] if kind == "trials" else [])
        if kind == "graded":
            scores = {name: values * rng.random(900) for name, values in scores.items()}
        clusters = np.sort(rng.integers(0, 400, 900)) if kind == "clustered" else None
        pair = stats.sequential(*scores.values(), clusters=clusters)
        found = stats.race(scores, clusters=clusters)
        assert found.items == pair.items
        assert found.best == {"better": "s1", "worse": "s0", "inconclusive": None}[pair.verdict]


@pytest.mark.parametrize("margin", [0, 0.03])
def test_a_dropped_system_is_shown_worse_than_its_beater_on_those_items(margin):
    scores = field(np.random.default_rng(1), [0.3, 0.7, 0.5, 0.6, 0.4], 3000)
    found = stats.race(scores, margin)
    assert found.best == "s1"
    assert len(found.dropped) >= 3
    for name, drop in found.dropped.items():
        asked = slice(drop.units)
        pair = stats.sequential(scores[name][asked], scores[drop.by][asked], stop=False)
        assert pair.verdict == "better"
    units = [drop.units for drop in found.dropped.values()]
    assert found.calls == sum(units) + found.items * len(found.running)


@pytest.mark.parametrize("margin", [0, 0.05])
def test_one_unit_at_a_time_ends_as_a_replay_does(margin):
    rng = np.random.default_rng(2)
    for _ in range(4):
        scores = field(rng, rng.uniform(0.3, 0.8, 5), 500)
        race = Race(list(scores), margin)
        for item in range(500):
            values = [scores[name][item] for name in race.running]
            race.add(values, values)
        found = stats.race(scores, margin)
        assert (race.best, race.running, race.dropped, race.units) == (
            found.best,
            found.running,
            found.dropped,
            found.items,
        )


def test_equal_systems_need_a_margin_and_none_is_dropped():
    scores = dict.fromkeys("abc", [0, 1] * 500)
    assert (stats.race(scores).best, stats.race(scores).calls) == (None, 3000)
    found = stats.race(scores, 0.02)
    assert (found.best, found.running, found.dropped) == ("a", ["a", "b", "c"], {})
    # No valid rule can be quicker: a rival might win one item in 50, unseen so far.
    assert math.log(0.05) / math.log(0.98) < found.items < 500


@pytest.mark.parametrize("systems", [2, 5])
def test_systems_just_outside_the_margin_seldom_win(systems):
    rng = np.random.default_rng(3)
    rates = [0.6] * (systems - 1) + [0.701]
    winners = [stats.race(field(rng, rates, 1500), 0.1).best for _ in range(200)]
    assert winners.count(f"s{systems - 1}") >= 0.95 * 200


def test_failing_on_its_wrong_answers_does_not_make_a_winner():
    scores = field(np.random.default_rng(4), [0.5, 0.6], 2000)
    scores["s0"] = [score or None for score in scores["s0"]]
    found = stats.race(scores, 0.02)
    assert (found.best, found.dropped) == (None, {})
    assert [notice.code for notice in found.notices] == ["missing"]


def test_a_gap_among_trials_is_a_failure_and_a_short_row_is_not():
    short = stats.race({"a": [[1]] * 99, "b": [[0.5, 0.5]] * 99})
    assert (short.best, short.calls, short.warnings) == ("a", 3 * short.items, [])
    assert stats.race({"a": [[1, None]] * 99, "b": [[0.5, 0.5]] * 99}).best is None


def test_items_that_nobody_has_are_left_out():
    plain = stats.race({"a": [1] * 50, "b": [0] * 50})
    assert stats.race({"a": [None, 1] * 50, "b": [math.nan, 0] * 50}) == plain


def test_a_higher_level_takes_longer():
    scores = field(np.random.default_rng(5), [0.4, 0.5, 0.7], 1000)
    assert stats.race(scores, level=0.999).calls > stats.race(scores).calls


def test_a_long_race_keeps_its_wealth_finite():
    rivals = dict.fromkeys("ab", np.zeros(9000))
    with np.errstate(over="raise", invalid="raise"):
        assert stats.race(rivals | {"c": np.full(9000, np.nan)}, 0.5).best is None


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        ({"a": [1, 0], "b": [1]}, {}, "a has 2 items and b has 1"),
        ({"a": [1]}, {}, "at least two systems"),
        ([[1], [0]], {}, "a dict"),
        ({"a": [1], "b": [80]}, {}, "b: scores must lie between 0 and 1"),
        ({"a": [1], "b": ["yes"]}, {}, "b: scores must be numbers"),
        ({"a": [], "b": []}, {}, "nothing was scored"),
        ({"a": [1], "b": [0]}, {"margin": 2}, "0.02 for 2 points"),
        ({"a": [1], "b": [0]}, {"margin": -0.02}, "at least 0"),
        ({"a": [1], "b": [0]}, {"margin": math.nan}, "at least 0"),
        ({"a": [1], "b": [0]}, {"margin": "2%"}, "must be a number"),
        ({"a": [1], "b": [0]}, {"level": 95}, "level must lie"),
        ({"a": [1], "b": [0]}, {"clusters": [1, 2]}, "2 cluster labels"),
    ],
)
def test_input_that_cannot_be_used_is_refused(systems, options, message):
    with pytest.raises(ValueError, match=message):
        stats.race(systems, **options)
