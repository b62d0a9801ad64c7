"""A run of several suites, and a race, as the commands that read results meet them."""

import random

import pytest

import adjudge
from adjudge.data_contamination.evidence import with_suites_joined
from adjudge.loading import load_results

SYSTEMS = {"zero": lambda prompt: "0", "one": lambda prompt: "1"}


def suite(name, size, classes):
    items = [adjudge.Item(str(n), f"{name} {n}", str(n % classes)) for n in range(size)]
    return adjudge.Suite(name, items, grader="exact")


def card(out):
    adjudge.run([suite("a", 4, 2), suite("b", 8, 4)], SYSTEMS, out=out)
    return out


def test_an_export_keeps_each_systems_name_and_its_average():
    adjudge.export(card("card"), to="card.csv")
    scored = adjudge.score("card.csv", average="suite").systems
    means = {system.name: system.metrics["mean"].value for system in scored}
    assert means == pytest.approx(dict.fromkeys(SYSTEMS, (1 / 2 + 1 / 4) / 2))
    twice = adjudge.export("card", card("again")).rows
    assert len({(row["system"], row["suite"]) for row in twice}) == 8


def test_contamination_takes_each_system_whole():
    joined = with_suites_joined(load_results(card("card")))
    sizes = {system.name: len(system.items) for system in joined.systems}
    assert sizes == {"zero": 12, "one": 12}
    assert "pooled-suites" in [notice.code for notice in joined.notices]


@pytest.mark.parametrize("file", ["race.csv", "race.jsonl"])
def test_an_exported_race_ranks_as_the_race_did(file):
    def right(share):
        return lambda prompt: str(int(random.Random(f"{share}{prompt}").random() < share))

    items = [{"input": str(n), "target": "1"} for n in range(200)]
    systems = {"best": right(0.95), "middle": right(0.5), "worst": right(0.05)}
    assert adjudge.run(items, systems, until_decided=True, out="race").best == "best"
    adjudge.export("race", to=file)
    raced, read = (load_results(source).systems for source in ("race", file))
    assert [system.race for system in read] == [system.race for system in raced] != [None] * 3
    assert adjudge.rank(file).to_dict()["ranking"] == adjudge.rank("race").to_dict()["ranking"]
