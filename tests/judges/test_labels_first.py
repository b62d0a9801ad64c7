"""People label raw logs, and a judge that is written later is checked against them."""

import csv
import json
from pathlib import Path

import pytest

import adjudge
from adjudge.judging.rating_reading import read_ratings
from adjudge.judging.rubrics import load_rubric

from support.command import cli

VERDICT = "verdict (pass or fail)"


def reply(n):
    return {0: "rude", 1: "invented"}.get(n % 5, "fine") + f" reply {n}"


@pytest.fixture(autouse=True)
def logs():
    rows = ({"id": n, "input": f"Q{n}", "response": reply(n), "context": "c"} for n in range(400))
    Path("logs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def filled(limit=200, mark=None):
    flags = ["--rubric", "pass", "--out", "runs/labels", "--limit", limit]
    assert cli("label", "logs.jsonl", *flags, "--to", "sheet.csv").status == 0
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for place, row in enumerate(rows):
        kind = row["answer"].split()[0]
        cause = kind.upper() if place % 7 == 0 else kind
        failed = {VERDICT: "Fail", "cause": cause, "note": f"see {row['request']}"}
        row |= mark or ({VERDICT: "pass"} if kind == "fine" else failed)
    return rows


def judge(prompt):
    return "It is fine.\nPASS" if "fine reply" in prompt else "pass: [[1]]"


def test_raw_answers_can_be_read():
    shown = adjudge.show("logs.jsonl", item="6")
    assert (shown.kinds, shown.items[0].input) == ({"open": 400}, "Q6")
    assert shown.items[0].trials[0].response == "invented reply 6"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,input,response\na,,Pardon?\nb,Q,Yes\n", r"question is blank for 1 item \('a'\)"),
        ("id,response\na,Pardon?\n", "add an `input` column"),
    ],
)
def test_a_log_that_lacks_a_question_can_be_read_but_not_labelled(table, cause):
    Path("logs.csv").write_text(table)
    assert adjudge.show("logs.csv", item="a").items[0].trials[0].response == "Pardon?"
    with pytest.raises(adjudge.InputError, match=cause):
        adjudge.label("logs.csv", rubric="pass", to="sheet.csv")
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,input,response\na,Q,Yes\na,Another,No\n", "'a' has two different questions"),
        ("item,remark\na,so so\n", "has no 'score' column"),
    ],
)
def test_show_says_why_a_table_cannot_be_listed(table, cause):
    Path("logs.csv").write_text(table)
    with pytest.raises(adjudge.InputError, match=cause):
        adjudge.show("logs.csv")


def test_causes_are_counted_and_failures_become_items():
    rows = filled()
    assert rows[0]["context"] == "c"
    (system,) = adjudge.label("runs/labels", sheet=rows).systems
    counts = {kind: sum(kind in row["answer"] for row in rows) for kind in ("rude", "invented")}
    assert {cause.name: cause.answers for cause in system.causes} == counts
    assert system.metrics["mean"].value == pytest.approx(1 - sum(counts.values()) / 200)
    for cause in system.causes:
        assert cause.share == adjudge.stats.mean([1] * cause.answers + [0] * (200 - cause.answers))
    scored = cli("score", "runs/labels")
    assert ("invented" in scored.out, scored.err) == (True, "")

    rude = adjudge.show("runs/labels", only="rude")
    assert rude.matching == counts["rude"]
    assert rude.items[0].trials[0].note == f"see {rude.items[0].input}"
    adjudge.export("runs/labels", failures=500, to="failures.csv")
    again = adjudge.run("failures.csv", lambda prompt: "x", grader=lambda response: 1, by="cause")
    assert {part.name: part.items for part in again.systems[0].slices} == counts


@pytest.mark.parametrize(
    ("answers", "out"),
    [("logs.jsonl", "runs/judged"), ("runs/labels", "elsewhere"), ("logs.jsonl", "runs/labels")],
)
def test_a_later_judge_is_audited_on_the_held_out_half(answers, out):
    adjudge.label("logs.jsonl", rubric="pass", out="runs/labels", sheet=filled())
    assert "no judge yet" in cli("audit", "runs/labels").err
    Path("rubric.toml").write_text('[axes.pass]\ndescription = "Polite, and true to the context."')
    adjudge.judge(answers, model=judge, rubric="rubric.toml", out=out)
    (audit,) = adjudge.audit(out).judges
    assert (audit.standing, audit.labelled + audit.set_aside) == ("validated", 200)
    assert 80 < audit.set_aside < 120


def test_the_terminal_takes_p_and_f():
    ended = cli("label", "logs.jsonl", "--rubric", "pass", "--out", "l", "--json", input="ppfpq")
    assert ended.json["systems"][0]["metrics"]["mean"]["value"] == 0.75
    assert cli("label", "l", "--json", input="fq").json["labelled"] == 5


@pytest.mark.parametrize(
    ("mark", "message"),
    [({VERDICT: "2"}, "not pass or fail"), ({"cause": "rude"}, "has a cause, and no verdict")],
)
def test_an_unclear_row_is_refused(mark, message):
    with pytest.raises(adjudge.InputError, match=message):
        adjudge.label("runs/labels", sheet=filled(5, mark))


def test_one_page_saved_under_two_names_is_one_person():
    rows = [row | {"code": row["code"] + "-page1"} for row in filled(20)]
    adjudge.label("runs/labels", sheet=rows)
    adjudge.judge("logs.jsonl", model=judge, rubric="pass", out="runs/judged")
    adjudge.label("runs/labels", sheet=[row | {"labelled by": "Ann"} for row in rows])
    for run in ("runs/labels", "runs/judged"):
        counts = [cli("label", run, "--rater", name, "--json").json for name in ("me", "Ann")]
        assert [one["labelled"] for one in counts] == [0, 20]


@pytest.mark.parametrize(
    ("said", "rating"),
    [
        ("It would pass if it were polite.\n\n**FAIL**", 1),
        ("Verdict: pass.", 2),
        ("pass: fail", 1),
        ("[[PASS]], since it is right", 2),
        ("pass: [[1]]\nfail", 1),
        ("It does not pass", None),
    ],
)
def test_a_judge_may_answer_in_words(said, rating):
    assert read_ratings(said, load_rubric("pass")) == (rating and {"pass": rating})


def gate_on(run, **rule):
    return adjudge.gate({"suites": {"s": {"results": run}}, "gates": [{"suite": "s", **rule}]})


def test_a_gate_takes_the_labels_alone():
    adjudge.label("runs/labels", sheet=filled(mark={VERDICT: "pass"}))
    assert "failure-cause" not in {notice.code for notice in adjudge.score("runs/labels").notices}
    assert gate_on("runs/labels", at_least=0.9).decision == "pass"


def test_attempts_with_no_reply_count_against_the_labels():
    def flaky(prompt):
        return ["fine"][int(prompt[1:]) % 2]

    adjudge.run([{"input": f"Q{n}"} for n in range(80)], flaky, grader="none", out="answers")
    adjudge.label("answers", rubric="pass", out="labels", to="sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        adjudge.label("labels", sheet=[row | {VERDICT: "pass"} for row in csv.DictReader(file)])
    (gate,) = gate_on("labels", at_least=0.8).gates
    assert (gate.decision, gate.missing, gate.worst.value) == ("inconclusive", 40, 0.5)


def test_other_logs_do_not_replace_those_that_were_labelled():
    adjudge.label("runs/labels", sheet=filled())
    Path("logs.jsonl").write_text('{"id": 1, "input": "Today", "response": "fine"}')
    ended = cli("label", "logs.jsonl", "--rubric", "pass", "--out", "runs/labels", "--to", "b.csv")
    assert (ended.status, "holds 200 answers" in ended.err) == (2, True)
    assert adjudge.score("runs/labels").systems[0].items == 200


def test_logs_with_a_column_of_numbers_can_be_read():
    Path("timed.csv").write_text("id,input,response,elapsed_ms\n1,Q,A,830\n2,R,B,1200")
    assert adjudge.show("timed.csv").kinds == {"open": 2}
