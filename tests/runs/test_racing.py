"""`--until-decided` with many systems."""

import asyncio
from collections import Counter

import numpy as np
import pytest

import adjudge
from adjudge import AttemptFailed, InputError, Item, Model, Provider, Reply, Suite
from adjudge.runner.sampling import draw
from adjudge.stats.racing import Race

from support.command import cli

SKILLS = {"weak": 0.3, "fair": 0.6, "good": 0.9, "middling": 0.5}
ITEMS = [
    Item(str(n), str(n), "yes", tags={"split": "test" if n % 4 else "dev"}) for n in range(400)
]
SUITE = Suite("toss", ITEMS, grader="exact")
RIGHT = {
    name: np.random.default_rng(seed).random(len(ITEMS)) < skill
    for seed, (name, skill) in enumerate(SKILLS.items())
}
RIGHT["twin"] = RIGHT["good"]


class Runner(Provider):
    calls: Counter[str] = Counter()  # noqa: RUF012
    wrong_is_late = False
    fails_when_wrong = ""
    stop_after = None

    async def complete(self, request):
        name = self.model.label
        if Runner.calls.total() == Runner.stop_after:
            raise adjudge.Incomplete("the server went away")
        Runner.calls[name] += 1
        if RIGHT[name][int(request.messages[-1].content)]:
            return Reply("yes")
        if name == Runner.fails_when_wrong:
            raise AttemptFailed("it crashed", "memory")
        await asyncio.sleep(0.002 * Runner.wrong_is_late)
        return Reply("no")


@pytest.fixture(autouse=True)
def fresh_runner(monkeypatch):
    monkeypatch.setattr(Runner, "calls", Counter())


def race(out, names=tuple(SKILLS), **options):
    models = [Model(Runner, name=name, version="1") for name in names]
    return adjudge.run(SUITE, models, out=out, **{"until_decided": True} | options)


def replayed(names, margin=0.0):
    replay = Race(names, margin)
    for item in draw(ITEMS, 0):
        scores = [float(RIGHT[name][int(item.id)]) for name in replay.running]
        replay.add(scores, scores)
        if replay.best:
            return replay
    raise AssertionError("undecided")


@pytest.mark.parametrize("is_late", [False, True])
def test_each_system_stops_where_a_replay_drops_it(tmp_path, monkeypatch, is_late):
    monkeypatch.setattr(Runner, "wrong_is_late", is_late)
    found, replay = race(tmp_path, concurrency=4), replayed(list(SKILLS))
    assert (found.best, found.exit_status) == ("good", 0)
    ends = {drop.system: drop.items for drop in found.race.dropped}
    assert ends == {name: drop.units for name, drop in replay.dropped.items()}
    assert all(end <= Runner.calls[name] <= end + 4 for name, end in ends.items())
    assert found.early_stop.calls_saved == 4 * len(ITEMS) - Runner.calls.total()
    assert "good is the best of the 4 systems" in str(found)
    assert adjudge.score(tmp_path).exit_status == 0


def test_a_resumed_race_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    unbroken = race(tmp_path / "unbroken", concurrency=4)
    Runner.calls.clear()
    monkeypatch.setattr(Runner, "stop_after", 90)
    cut = race(tmp_path / "broken", concurrency=4)
    assert (cut.best, cut.exit_status) == (None, 4)
    assert "No winner yet" in str(cut)
    monkeypatch.setattr(Runner, "stop_after", None)
    resumed = race(tmp_path / "broken", concurrency=9)
    assert resumed.race == unbroken.race
    assert resumed.attempts.reused == 90
    assert race(tmp_path / "broken").attempts.made == 0


def test_a_margin_ends_a_dead_heat_and_claims_no_lead(tmp_path):
    names = ["weak", "good", "twin"]
    tied = race(tmp_path, names)
    assert (tied.best, tied.race.running, tied.exit_status) == (None, ["good", "twin"], 0)
    assert tied.early_stop is None
    assert "No winner: 400 items were too few" in str(tied)
    near = race(tmp_path, names, margin=0.05)
    assert near.best in ("good", "twin")
    assert near.race.items == replayed(names, 0.05).units < 400
    assert "within 5 points of the best" in str(near)
    assert "better" not in str(near)


def test_failing_on_the_hard_items_wins_no_race(tmp_path, monkeypatch):
    """On the items that it does answer, `weak` is always right."""
    monkeypatch.setattr(Runner, "fails_when_wrong", "weak")
    found = race(tmp_path, ["weak", "fair"], margin=0.05)
    assert (found.best, found.exit_status) == (None, 4)


def test_the_winner_is_confirmed_on_held_out_items_in_the_same_folder(tmp_path):
    assert race(tmp_path, where="split=test").best == "good"
    confirmed = race(tmp_path, ["good"], where={"split": "dev"}, until_decided=False)
    mean = confirmed["good"].metrics["mean"]
    assert (confirmed["good"].items, mean.value) == (100, RIGHT["good"][::4].mean())
    assert "betting" not in mean.method
    assert confirmed.exit_status == adjudge.score(tmp_path).exit_status == 0


def test_completing_one_system_leaves_the_others_settled(tmp_path):
    race(tmp_path)
    race(tmp_path, ["good"], until_decided=False)
    board = adjudge.score(tmp_path)
    assert (board["good"].items, board.exit_status) == (400, 0)
    assert "betting" not in board["good"].metrics["mean"].method
    assert "betting" in board["weak"].metrics["mean"].method


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        (["good"], {}, "two systems or more"),
        (SKILLS, {"margin": 2}, "0.02 for 2 points"),
        (SKILLS, {"margin": 0.02, "until_decided": False}, "add `until_decided`"),
    ],
)
def test_a_race_that_cannot_be_run_is_refused(tmp_path, names, options, cause):
    with pytest.raises(InputError, match=cause):
        race(tmp_path, names, **options)
    assert not Runner.calls


def test_the_command_line_says_who_drops_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "items.csv").write_text("input,target\n" + "".join(f"q{n},y\n" for n in range(99)))
    (tmp_path / "say.py").write_text("def last(prompt):\n    return prompt[-1]\n")
    prompts = [f"--vary=prompt={{input}} {end}" for end in "xyz"]
    ended = cli("run", "items.csv", "--model=m=say.py:last", *prompts, "--until-decided", "--json")
    assert ended.json["best"] == "m [prompt={input} y]"
    assert "flatter" in " ".join(ended.json["warnings"])


def test_ranking_a_race_cut_short_counts_only_the_items_answered(tmp_path, monkeypatch):
    monkeypatch.setattr(Runner, "stop_after", 20)
    race(tmp_path, concurrency=1)
    assert {one.name: one.items for one in adjudge.rank(tmp_path).ranking} == Runner.calls
