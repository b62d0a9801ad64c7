"""A race's folder that later commands use too, and races that errors keep from ending."""

import pytest

import adjudge
from adjudge import InputError, Item, Suite

from support.command import cli

ITEMS = [
    Item(str(n), str(n), "yes", tags={"split": "test" if n % 2 else "dev"}) for n in range(120)
]
SUITE = Suite("toss", ITEMS, grader="exact")


def right(prompt):
    return "yes"


def wrong(prompt):
    return "no"


def run(out, systems, **options):
    return adjudge.run(SUITE, systems, out=out, concurrency=2, **options)


def test_a_plain_run_on_some_raced_items_and_others_compares_them_all(tmp_path):
    systems = {"a": wrong, "b": right}
    assert run(tmp_path, systems, until_decided=True).race.items < 30
    assert run(tmp_path, systems, where="split=test").comparison.items == 60


def test_a_race_says_when_errors_keep_it_from_ending(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").write_text("input,target\n" + "".join(f"{n},yes\n" for n in range(9)))
    (tmp_path / "racers.py").write_text("def up(p): return 'yes'\ndef down(p): return 1 / 0\n")
    models = "--model a=racers.py:up --model b=racers.py:down"
    done = cli(*f"run s.csv {models} --until-decided --margin 0.1".split())
    assert "Failed attempts of b count against every possible winner" in done.out


def test_a_path_among_the_prompts_to_vary_is_read_and_gives_its_name(tmp_path):
    (path := tmp_path / "short.txt").write_text("Short. {input}")
    asked = []

    def bot(prompt):
        asked.append(prompt)
        return "yes"

    found = run(tmp_path / "run", {"bot": bot}, vary={"prompt": [path]}, where="id=7")
    assert [system.name for system in found.systems] == ["bot [prompt=short]"]
    assert asked == ["Short. 7"]


def test_varying_the_model_points_to_the_option_for_it(tmp_path):
    with pytest.raises(InputError, match="give each model to try with `model`"):
        run(tmp_path, right, vary={"model": ["a", "b"]})


def test_the_list_of_runs_marks_the_winner_of_a_race(tmp_path):
    run(tmp_path, {"a": wrong, "b": right}, until_decided=True)
    loser, winner = [line for line in cli("runs", str(tmp_path)).out.splitlines() if "%," in line]
    assert "won a race" in winner and "won a race" not in loser


def left_out(summary):
    return [notice.text for notice in summary.notices if notice.code == "outside-race"]


def test_held_out_items_in_a_races_folder_are_not_left_out_in_silence(tmp_path):
    run(tmp_path, {"a": wrong, "b": right}, where="split=dev", until_decided=True)
    assert not left_out(adjudge.score(tmp_path))
    held_out = run(tmp_path, {"b": right}, where="split=test")
    assert held_out.systems[0].items == 60
    assert not left_out(held_out)
    (text,) = left_out(adjudge.score(tmp_path))
    assert text.startswith("b: 60 items")


def test_a_later_race_leaves_the_other_systems_as_they_were(tmp_path):
    def loser():
        found = adjudge.score(tmp_path).systems[0]
        return found.name, found.items, found.pending, found.metrics

    run(tmp_path, {"a": wrong, "b": right}, until_decided=True)
    before = loser()
    assert run(tmp_path, {"b": right, "c": wrong}, until_decided=True).best == "b"
    assert loser() == before
    run(tmp_path, {"b": right, "c": wrong})
    assert loser() == before
    run(tmp_path, {"a": wrong})
    assert loser()[1:3] == (120, 0)
