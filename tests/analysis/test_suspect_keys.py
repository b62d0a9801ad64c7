"""`adjudge show --only suspect`, and `show` on several suites."""

import csv
import gzip
from pathlib import Path

import pytest

import adjudge

from support.command import cli

ITEMS = 40
KEY = {f"q{at}": "ABCD"[at % 4] for at in range(ITEMS)}


def answers(system, suite="s", **other):
    """It gives the key's answer, but for these."""
    given = KEY | other
    return [
        {"suite": suite, "system": system, "item": item, "target": key}
        | {"extracted": given[item], "score": int(given[item] == key)}
        for item, key in KEY.items()
    ]


def suspects(*tables):
    shown = adjudge.show([row for table in tables for row in table], only="suspect")
    return {item.id: item.suspicion for item in shown.items}, shown


def test_people_marked_nine_in_ten_suspect_virology_items_as_flawed(data):
    def read(name):
        with gzip.open(data / "mmlu-redux-virology" / name, "rt", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    verdicts = {row["question"]: row["error_type"] for row in read("mmlu_virology.csv.gz")}
    replies = [
        {column: cell for column, cell in row.items() if column != "choices"}
        for row in read("ten_models.csv.gz")
        if row["question"] in verdicts
    ]
    items = data / "mmlu-redux-virology" / "mmlu_virology.csv.gz"
    adjudge.grade(items, replies, columns={"target": "answer"}, out="graded")
    listed = cli("show", "graded", "--only", "suspect", "--limit", 100, "--json").json["items"]
    flawed = [verdicts[item["input"]].lower() != "ok" for item in listed]
    assert len(flawed) >= 20
    assert sum(flawed) >= 0.9 * len(flawed)


def test_only_agreement_on_another_answer_is_suspect():
    # q0: all say B. q1: they scatter. q2: one of them gives the key. q3: four in five agree.
    tables = [
        answers("a", q0="B", q1="A", q2="A", q3="A"),
        answers("b", q0=" b", q1="C", q2="A", q3="A"),
        answers("c", q0="B", q1="D", q2="A", q3="A"),
        answers("d", q0="B", q1="A", q2="A", q3="A"),
        answers("e", q0="B", q1="C", q3="B"),
    ]
    found, shown = suspects(*tables)
    assert [(item, why.answer, why.agreeing) for item, why in found.items()] == [
        ("q0", "B", 5),
        ("q3", "A", 4),
    ]
    assert "4 of 5 strong systems answer A." in str(shown)
    assert shown.notices == []


def test_a_weak_system_has_no_say():
    guesser = answers("guesser", **dict.fromkeys(KEY, "A"))
    found, shown = suspects(*(answers(name, q0="B") for name in "abc"), guesser)
    assert (list(found), shown.strong) == (["q0"], ["a", "b", "c"])
    assert [notice.code for notice in shown.notices] == ["weak-evidence"]


def test_trials_of_one_system_are_one_opinion():
    many = [row for _ in range(5) for row in answers("a", q0="B")]
    assert suspects(many, answers("b", q0="C"), answers("c", q0="D"))[0] == {}


def test_missing_answers_do_not_agree():
    assert suspects(*(answers(name, q0="") for name in "abc"))[0] == {}


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ([answers("a"), answers("b")], "at least 3 strong systems on the same items"),
        (
            [[row | {"extracted": None} for row in answers(name)] for name in "abc"],
            "only scores are known for a, b, c",
        ),
        (
            [answers(name, **dict.fromkeys(KEY, letter)) for name, letter in zip("abc", "AAB")],  # noqa: B905
            "clearly beat guessing",
        ),
    ],
)
def test_too_little_evidence_is_said(tables, words):
    with pytest.raises(adjudge.InputError, match=words):
        suspects(*tables)


def test_several_suites_are_listed_apart():
    for suite, wrong in {"law": {"q0": "B"}, "maths": {"q1": "A"}}.items():
        table = [row for name in "abc" for row in answers(name, suite, **wrong)]
        with Path(f"{suite}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(table[0]))
            writer.writeheader()
            writer.writerows(table)
    for only in ("suspect", None):
        shown = adjudge.show("law.csv", "maths.csv", only=only)
        assert [(item.suite, item.id) for item in shown.items] == [("law", "q0"), ("maths", "q1")]
        assert [trial.system for trial in shown.items[0].trials] == ["a", "b", "c"]
    assert shown.kinds == {"failed": 2, "passed": 2 * ITEMS - 2}


def test_systems_far_behind_the_best_count_only_to_make_up_five():
    def missing(name, number):
        wrong = {item: "ABCD"[(at + 1) % 4] for at, item in enumerate(list(KEY)[:number])}
        return answers(name, **wrong)

    field = [
        missing(name, wrong) for name, wrong in zip("abcdef", (1, 2, 12, 13, 14, 15), strict=True)
    ]
    found, shown = suspects(*field)
    assert (list(found), shown.strong) == (["q0"], list("abcde"))
