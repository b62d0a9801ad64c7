import csv
import gzip
import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
from pytest import approx

import adjudge

from support.command import cli


def row(item, order, verdict, **more):
    return {"item": item, "judge": "j", "order": order, "verdict": verdict, **more}


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_llmbar_is_reproduced(data):
    rows = defaultdict(list)
    with gzip.open(data / "llmbar" / "verdicts.jsonl.gz") as file:
        for one in map(json.loads, file):
            for order, key, slots in (("AB", "original", "AB"), ("BA", "swapped", "BA")):
                verdict = dict(zip("12", slots, strict=True)).get(one[key]["winner"], "")
                rows[one["subset"], one["judge"], one["strategy"]].append(
                    row(one["index"], order, verdict, human="AB"[one["label"] - 1])
                )
    for known in read_csv(data / "llmbar" / "recomputed.csv"):
        (found,) = adjudge.audit(rows[known["subset"], known["judge"], known["strategy"]]).judges
        first, second = found.by_order["AB"], found.by_order["BA"]
        ours = {
            "kappa_original_vs_human": first.kappa.value,
            "kappa_swapped_vs_human": second.kappa.value,
            "kappa_between_orders": found.kappa_between_orders.value,
            "correct_original": first.agreement * found.pairs,
            "correct_swapped": second.agreement * found.pairs,
            "correct_both": found.agreement * found.pairs,
            "same_winner": found.kappa_between_orders.observed * found.pairs,
            "unparsed_verdicts": found.unreadable,
        }
        assert ours == approx({key: float(known[key]) for key in ours}, abs=1e-6), known


def test_pandalm_people_and_judges(data):
    def load(name):
        return json.loads(gzip.decompress((data / "pandalm" / f"{name}.json.gz").read_bytes()))

    slots = {"1": "A", "2": "B", "0": "tie"}
    people = {
        one["idx"]: {f"annotator{n}": slots[str(one[f"annotator{n}"])] for n in "123"}
        for one in load("testset-v1")
    }
    rows = [
        row(one["idx"], "AB", slots.get(str(one[key]), one[key]), judge=key, **people[one["idx"]])
        for name, key in (("gpt-3.5-turbo", "gpt_result"), ("pandalm-7b", "pandalm_result"))
        for one in load(f"{name}-testset-v1")
    ]
    found = adjudge.audit(rows)
    assert [p.kappa.value for p in found.people] == approx([0.852023, 0.878944, 0.861661], abs=1e-6)
    assert [j.kappa.value for j in found.judges] == approx([0.475508, 0.435355], abs=1e-6)
    assert [j.consistency for j in found.judges] == [None, None]


def test_gpt_4_is_not_trusted_on_llmfao(data):
    said = {r["id"]: r["winner"] for r in read_csv(data / "llmfao" / "gpt4-crowd-comparisons.csv")}
    crowd = read_csv(data / "llmfao" / "crowd-comparisons.csv")
    found = adjudge.audit([row(r["id"], "AB", said[r["id"]], human=r["winner"]) for r in crowd])
    (judge,) = found.judges
    assert (judge.pairs, judge.labelled, judge.trusted) == (2139, 1831, False)
    assert judge.kappa.value == approx(0.218130, abs=1e-6)
    assert "red flag" in judge.reason
    assert "evenly split" in found.warnings[0]


def test_fastchat_pairs(data):
    (judge,) = cli("audit", data / "mt-bench" / "gpt-4_pair.jsonl.gz", "--json").json["judges"]
    assert (judge["pairs"], judge["consistency"], judge["kappa"]) == (75, approx(46 / 75), None)


@pytest.mark.parametrize(
    ("first", "second", "pairs", "averaged"), [(92, 74, 100, 0.83), (650, 350, 1000, 0.5)]
)
def test_the_worked_swap_averages(first, second, pairs, averaged):
    rows = [row(n, "BA", "A" if n < first else "B") for n in range(pairs)]
    rows += [row(n, "AB", "B" if n < second else "A") for n in range(pairs)]
    assert adjudge.audit(rows).win_rates[0].judged.value == approx(averaged)


def test_alpaca_eval_annotations():
    shared = {"generator_1": "old", "generator_2": "new", "annotator": "j", "output_1": "a"}
    rows = [
        {"instruction": f"Task {n}", "output_2": "longer", "preference": preference, **shared}
        for n, preference in enumerate([2, 1.9, 1, 0, None])
    ]
    Path("annotations.json").write_text(json.dumps(rows))
    found = adjudge.audit("annotations.json")
    assert (found.judges[0].unreadable, found.judges[0].longer_wins) == (1, approx(2 / 3))
    assert found.win_rates[0].judged.value == 2.5 / 4
    (judge,) = adjudge.audit("annotations.json").judges
    assert judge.first_slot_rate is None
    assert re.search("winner was shown first +unknown", str(found))
    assert "whether it favours a slot is unknown" in judge.concerns[0]


def test_a_first_slot_judge_fails_without_any_label():
    (judge,) = adjudge.audit([row(n, o, "[[A]]") for n in range(20) for o in ("AB", "BA")]).judges
    assert (judge.first_slot_rate, judge.consistency, judge.standing) == (1, 0, "failed")


def test_a_flip_is_a_tie_and_no_verdict_is_not():
    Path("v.csv").write_text(
        "Item;Judge;Order;Verdict;Human\n1;j;AB;A;tie\n1;j;BA;A;\n2;j;AB;hmm;tie\n2;j;ba;Tie;tie\n"
        "3;j;AB;B;B\n3;j;BA;I pick [[A]];B\n"
    )
    (judge,) = cli("audit", "v.csv", "--json").json["judges"]
    assert judge["confusion"] == {"tie": {"tie": 1, "unreadable": 1}, "B": {"B": 1}}
    assert not judge["trusted"]


def test_trust_needs_the_interval_too():
    def trusted(pairs):
        rows = [row(n, "AB", "AB"[n % 2], human="AB"[n % 2]) for n in range(pairs)]
        return adjudge.audit(rows).judges[0].trusted

    assert (trusted(6), trusted(60)) == (False, True)


def test_a_few_labels_neither_fail_a_good_judge_nor_excuse_a_bad_one():
    def standing(verdict):
        rows = [
            row(n, order, verdict(n, order), human="AB"[n % 2] if n < 5 else None)
            for n in range(40)
            for order in ("AB", "BA")
        ]
        return adjudge.audit(rows).judges[0].standing

    assert standing(lambda n, order: order[n % 2]) == "unchecked"
    assert standing(lambda n, order: "A") == "failed"


def test_a_rating_in_place_of_a_slot_is_unreadable():
    rows = [row(n, order, "Rating: [[7]]", human="A") for n in range(9) for order in ("AB", "BA")]
    (judge,) = adjudge.audit(rows).judges
    assert (judge.pairs, judge.unreadable, judge.trusted) == (9, 18, False)


def test_length_and_family_are_named():
    about = {"judge": "gpt-4o", "model_a": "llama-3", "model_b": "openai/o3-mini"}
    rows = [row(n, "AB", "B", length_a=10, length_b=90, **about) for n in range(30)]
    warnings = " ".join(adjudge.audit(rows).warnings)
    assert "longer answer in 100%" in warnings
    assert "one family (GPT) with openai/o3-mini" in warnings


def test_ratings_get_weighted_kappa():
    rows = [
        {"item": n, "verdict": f"Rating: [[{n % 9 + 2}]]", "human": n % 9 + 1} for n in range(90)
    ]
    (judge,) = adjudge.audit(rows).judges
    # Each rating is off by one, and ratings 1 to 9 have the variance 20/3.
    assert (judge.agreement, judge.kappa.value) == (0, approx(1 - 1 / (2 * 20 / 3 + 1)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,j,AB,A,A\n1,j,BA,B,B\n", "row 3: the human label of item '1' differs"),
        ("1,j,first,A,A\n", "row 2: 'order' is 'first'"),
        ("1,j,AB,A,maybe\n", "row 2: 'human' is 'maybe'"),
        ("1,j,AB,1,1\n2,j,AB,2,1\n", "could be slots or ratings"),
        ("", "has no rows"),
    ],
)
def test_bad_tables(text, cause):
    Path("v.csv").write_text("item,judge,order,verdict,human\n" + text)
    ended = cli("audit", "v.csv")
    assert ended.status == 2
    assert cause in ended.err
