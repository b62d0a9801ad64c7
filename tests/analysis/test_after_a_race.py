"""`score`, `compare` and `rank` on systems that were dropped from a race one by one."""

import numpy as np
import pytest

import adjudge
from adjudge import Item, Model, Provider, Reply, Suite, stats
from adjudge.runner.sampling import draw
from adjudge.stats.ranks import consistent_ranks

SKILLS = {"weak": 0.2, "fair": 0.7, "good": 0.88, "middling": 0.5}
ITEMS = [Item(str(n), str(n), "yes") for n in range(400)]
RIGHT = {
    name: np.random.default_rng(seed).random(len(ITEMS)) < skill
    for seed, (name, skill) in enumerate(SKILLS.items())
}


class Runner(Provider):
    async def complete(self, request):
        is_right = RIGHT[self.model.label][int(request.messages[-1].content)]
        return Reply("yes" if is_right else "no")


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    models = [Model(Runner, name=name, version="1") for name in SKILLS]
    out = tmp_path_factory.mktemp("race") / "run"
    return adjudge.run(Suite("toss", ITEMS, grader="exact"), models, out=out, until_decided=True)


def first(name, items):
    return [float(RIGHT[name][int(item.id)]) for item in draw(ITEMS, 0)][:items]


def ends(raced):
    return {drop.system: drop.items for drop in raced.race.dropped} | {"good": raced.race.items}


def codes(summary):
    return {notice.code for notice in summary.notices}


def test_each_score_is_on_the_items_before_its_drop_and_valid_at_any_time(raced):
    board = adjudge.score(raced.out)
    for name, items in ends(raced).items():
        mean = board[name].metrics["mean"]
        assert board[name].items == items
        assert mean.value == pytest.approx(np.mean(first(name, items)))
        assert mean.method == "betting confidence sequence"
    assert "race-winner" in codes(board)


def test_each_pair_is_compared_on_all_that_both_answered(raced):
    compared = adjudge.compare(raced.out, baseline="good")
    assert len(set(ends(raced).values())) == 3
    for found in compared.comparisons:
        items = ends(raced)[found.candidate]
        alone = stats.sequential(first("good", items), first(found.candidate, items), stop=False)
        assert (found.items, found.difference) == (items, alone.difference)
    assert codes(compared) == {"race-winner"}


def test_the_ranking_follows_the_drops(raced):
    ranked = adjudge.rank(raced.out)
    entries = {entry.name: entry for entry in ranked.ranking}
    assert list(entries) == ["good", "fair", "middling", "weak"]
    assert (entries["good"].rank_low, entries["good"].rank_high) == (1, 1)
    assert {name: entry.items for name, entry in entries.items()} == ends(raced)
    assert all(entries[drop.by].rank < entries[drop.system].rank for drop in raced.race.dropped)
    assert entries["good"].beats == ("fair", "middling", "weak")
    assert codes(ranked) == {"race-winner"}


def test_a_drop_by_chance_among_equals_is_no_verdict(tmp_path, monkeypatch):
    names = [f"equal {n}" for n in range(8)]
    order = [int(item.id) for item in draw(ITEMS, 0)]
    for seed in range(100):
        right = np.random.default_rng(seed).random((8, len(ITEMS))) < 0.5
        if stats.race(dict(zip(names, right[:, order], strict=True))).dropped:
            break
    for name, own in zip(names, right, strict=True):
        monkeypatch.setitem(RIGHT, name, own)
    models = [Model(Runner, name=name, version="1") for name in names]
    suite = Suite("toss", ITEMS, grader="exact")
    assert adjudge.run(suite, models, until_decided=True, out=tmp_path).race.dropped
    assert {entry.rank_low for entry in adjudge.rank(tmp_path).ranking} == {1}


def test_an_exported_race_is_still_ranked_as_one(raced, tmp_path):
    adjudge.export(raced.out, to=tmp_path / "race.csv")
    ranked = adjudge.rank(tmp_path / "race.csv")
    assert [(e.name, e.score, e.items) for e in ranked.ranking] == [
        (e.name, e.score, e.items) for e in adjudge.rank(raced.out).ranking
    ]
    assert codes(ranked) == {"race-winner"}


def test_a_lucky_start_does_not_lift_a_system_above_the_one_that_dropped_it():
    # The first scored most on its few items, but lost on them to the third, which lost later.
    ranks, behind = consistent_ranks([(0.9,), (0.8,), (0.7,), (0.75,)], [[], [2], [0], []])
    assert ranks == [4, 1, 3, 2]
    assert behind == [[], [0, 2], [0], []]


def test_a_race_has_no_average(raced):
    with pytest.raises(adjudge.InputError, match="chose when to stop"):
        adjudge.score(raced.out, average="target")
