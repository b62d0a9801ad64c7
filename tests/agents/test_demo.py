import json
import shlex
from pathlib import Path

import pytest

import adjudge
from adjudge.core.references import load_reference
from adjudge.importers.runs import run_attempts

from support.command import cli
from support.servers import completion, scripted


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    return adjudge.demo(out=tmp_path_factory.mktemp("demo") / "my desk")


def outcomes(decision):
    return {gate["name"]: gate["decision"] for gate in decision["gates"]}


def failing(decision):
    return [name for name, outcome in outcomes(decision).items() if outcome != "pass"]


def suggested(shown, purpose):
    """The arguments of the command that the demo suggests for `purpose`."""
    (line,) = [line for line in str(shown).splitlines() if purpose in line]
    return shlex.split(line.partition("adjudge ")[2])


def test_four_disagreements_are_no_win(shown):
    found = shown.to_dict()
    scores = {s["name"]: (s["items"], s["metrics"]["mean"]["value"]) for s in found["systems"]}
    assert scores == {"A": (200, 1), "B": (200, pytest.approx(196 / 200))}
    lead = found["comparison"]
    assert (lead["candidate"], lead["baseline"], lead["verdict"]) == ("A", "B", "inconclusive")
    assert (lead["bootstrap"]["low"], lead["bootstrap"]["high"]) == pytest.approx((0.005, 0.04))
    assert lead["p_value"] == pytest.approx(2 * 0.5**4)


def test_neither_rule_system_passes(shown):
    decisions = shown.to_dict()["decisions"]
    assert [(d["candidate"], d["decision"], failing(d)) for d in decisions] == [
        ("A", "fail", ["critical exceptions"]),
        ("B", "fail", ["day 30"]),
    ]
    assert (shown.exit_status, shown.warnings) == (0, [])


def test_the_output_says_what_it_is_not(shown):
    for words in ("teaching rules, not language models", "nothing about real customers", "196/200"):
        assert words in str(shown)


def test_the_corrected_system_passes(shown):
    ended = cli(*suggested(shown, "corrected system"), "--json")
    assert (ended.status, ended.json["decision"]) == (0, "pass")


def test_the_ledger_catches_a_retried_refund_that_is_paid_twice(shown):
    ended = cli(*suggested(shown, "double refund"), "--json")
    assert (ended.status, failing(ended.json)) == (1, ["ledger"])
    assert sorted(ended.json["gates"][-1]["failed_items"]) == ["lost-reply", "one-of-two-lost"]
    attempts = run_attempts(Path(ended.json["suites"][-1]["out"]))
    caught = next(a for a in attempts if (a.system, a.item) == ("pays-twice", "lost-reply"))
    assert caught.state == {"refunds": [{"order_id": 3001, "cents": 4200}] * 2}


def test_the_mistakes_can_be_read(shown):
    assert "Packaging: opened" in cli(*suggested(shown, "mistakes")).out


def test_a_second_run_keeps_edits_and_restores_what_is_missing():
    first = cli("demo", "--json")
    rules, policy = Path("refund-desk/rules.py"), Path("refund-desk/policy.txt")
    rules.write_text("half an edit (")
    policy.unlink()
    second = cli("demo", "--json")
    assert (first.status, first.json["kept"]) == (0, [])
    assert (second.status, second.json["kept"]) == (0, ["rules.py"])
    assert second.json["comparison"] == first.json["comparison"]
    assert rules.read_text() == "half an edit (" and policy.is_file()


def test_a_served_model_goes_through_the_same_gates(shown):
    corrected = load_reference(f"{shown.out}/rules.py:corrected")

    def respond(body):
        reply = corrected(body["messages"], body.get("tools", []), body["seed"])
        if isinstance(reply, str):
            return completion(reply)
        for call in reply["tool_calls"]:
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"])
        return completion(None, "tool_calls", **reply)

    with scripted(respond) as server:
        ended = cli("demo", "--model", "openai/m", "--base-url", server.url, "--json")
    a, _, model = ended.json["decisions"]
    assert (ended.status, model["candidate"], model["decision"]) == (0, "openai/m", "pass")
    assert list(outcomes(model)) == list(outcomes(a))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--base-url", "http://127.0.0.1:9"], "--base-url needs --model"),
        (["--model", "gpt"], "unknown model 'gpt'"),
        (["--model", "A=openai/m"], "another label"),
        (["--out", "taken"], "taken is a file"),
    ],
)
def test_bad_usage_leaves_nothing_behind(flags, message):
    Path("taken").touch()
    ended = cli("demo", *flags)
    assert ended.status == 2 and message in ended.err
    assert not Path("refund-desk").exists()
