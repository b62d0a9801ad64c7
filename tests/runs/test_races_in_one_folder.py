"""A race's folder that holds more than that race."""

import adjudge
from adjudge import Item, Suite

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
