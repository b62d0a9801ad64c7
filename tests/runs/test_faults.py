"""What the runner does when an endpoint misbehaves."""

import asyncio
import time
from pathlib import Path

import pytest

import adjudge

from support.command import cli
from support.fake_endpoint import is_correct
from support.servers import completion, endpoint_stats, fake_endpoint, scripted, write_sums

pytestmark = pytest.mark.usefixtures("short_waits")


def run(url, *flags, items=1, model="openai/m"):
    pairs = write_sums(Path("sums.jsonl"), items)
    return cli("run", "sums.jsonl", "--model", model, "--base-url", url, "--json", *flags), pairs


def error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    "fault",
    [
        (500, error("oops")),
        (408, error("slow")),
        (529, error("overloaded")),
        (429, error("slow down", code="rate_limit_exceeded"), {"retry-after-ms": "1"}),
        (400, error("odd"), {"x-should-retry": "true"}),
        (200, b"<html>"),
        (200, b"[]"),
        (200, {"choices": []}),
        (200, error("upstream failed", code=502)),
        (200, completion("half", "error")),
    ],
)
def test_a_passing_fault_is_tried_again_at_least_six_times(fault):
    replies = [completion("1100"), *[fault] * 6]
    with scripted(lambda _: replies.pop()) as server:
        ended, _ = run(server.url)
    assert ended.json["systems"][0]["metrics"]["mean"]["value"] == 1


def test_retry_after_is_obeyed():
    times = []

    def respond(body):
        times.append(time.monotonic())
        return completion("1") if times[1:] else (429, error("wait"), {"Retry-After": "0.3"})

    with scripted(respond) as server:
        run(server.url)
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ((401, error("Incorrect key")), 2, "wants a key"),
        ((404, error("no", code="model_not_found")), 2, "no such model"),
        ((400, error("m is not a valid model ID")), 2, "no such model"),
        ((429, error("quota", type="insufficient_quota")), 4, "out of credit"),
        ((429, error("cap", details={"error_code": "enforced_spend_limit_reached"})), 4, "credit"),
        ((402, error("pay")), 4, "out of credit"),
        ((200, error("pay", code=402)), 4, "out of credit"),
        ((429, error("tomorrow"), {"Retry-After": "86400"}), 4, "86,400 s"),
    ],
)
def test_a_lasting_fault_stops_the_run_at_once_with_one_line(fault, status, words):
    with scripted(lambda _: fault) as server:
        ended, _ = run(server.url, "--concurrency", 4, items=200)
    assert (ended.status, ended.err.count("\n")) == (status, 1)
    assert words in ended.err
    assert len(server.requests) <= 4


def test_a_server_that_is_not_there_is_named():
    ended, _ = run("http://127.0.0.1:9/v1", items=200)
    assert ended.status == 4
    assert "cannot connect to http://127.0.0.1:9/v1" in ended.err


@pytest.mark.parametrize("status", [500, 429])
def test_an_outage_does_not_grind_through_every_item(status):
    with scripted(lambda _: (status, error("down"))) as server:
        ended, _ = run(server.url, "--concurrency", 8, items=2000)
    assert ended.status == 4
    assert len({request[2]["seed"] for request in server.requests}) < 100


def test_failed_attempts_bound_the_score_and_are_asked_again():
    broken = ["1001"]

    def respond(body):
        a, b = map(int, body["messages"][0]["content"][8:-1].split(" + "))
        return (501, error("no")) if str(a) in broken else completion(str(a + b))

    with scripted(respond) as server:
        first, _ = run(server.url, items=4)
        broken.clear()
        second, _ = run(server.url, items=4)
    system = first.json["systems"][0]
    assert (first.status, system["status"]["error"], system["metrics"]["mean"]["value"]) == (
        4,
        1,
        1,
    )
    assert system["allowed"]["mean"] == {"worst": 0.75, "best": 1}
    assert (second.status, len(server.requests)) == (0, 5)


def test_an_overlong_prompt_is_not_a_wrong_answer():
    fault = 400, error("too big", type="exceed_context_size_error")
    with scripted(lambda _: fault) as server:
        ended, _ = run(server.url, "--out", "run")
    assert (ended.status, len(server.requests)) == (4, 1)
    assert cli("show", "run", "--json").json["outcomes"] == {"openai/m": {"too_long": 1}}


def test_a_server_that_allows_16_calls_is_handled_when_64_are_asked_for():
    with fake_endpoint("--max-concurrent", 16, "--latency", 0.05) as url:
        ended, pairs = run(url, "--concurrency", 64, items=400, model="openai/p70")
        stats = endpoint_stats(url)
    expected = sum(is_correct("p70", a, b) for a, b in pairs) / 400
    assert ended.json["systems"][0]["metrics"]["mean"]["value"] == pytest.approx(expected)
    assert (ended.status, stats["successes"]) == (0, 400)
    assert stats["faults"]["over_limit"] < 150


def test_the_budget_holds_and_a_larger_one_resumes():
    prices = ["--set", "price_in=1000", "--set", "price_out=2000"]  # $0.02 a call
    with scripted(lambda _: completion("1")) as server:
        assert run(server.url, "--budget", 1, items=100)[0].status == 2
        capped, _ = run(server.url, "--budget", 0.49, *prices, items=100)
        assert (capped.status, len(server.requests)) == (4, 25)
        assert "budget" in capped.json["warnings"][0]
        done, _ = run(server.url, "--budget", 5, *prices, items=100)
    assert (done.status, len(server.requests)) == (0, 100)
    assert done.json["usage"][0]["cost"] == pytest.approx(2)


def test_a_resumed_run_gets_past_its_earlier_failures():
    def respond(body):
        return (400, error("no")) if body["seed"] % 2 else completion("1")

    with scripted(respond) as server:
        run(server.url, "--concurrency", 1, "--limit", 150, items=160)
        ended, _ = run(server.url, "--concurrency", 1, items=160)
    assert ended.json["systems"][0]["attempts"] == 160


def test_a_run_with_nothing_to_show_keeps_its_json_keys_and_a_refused_one_leaves_no_folder():
    with scripted(lambda _: (402, error("pay"))) as server:
        [system] = run(server.url, items=3)[0].json["systems"]
    assert (system["name"], system["attempts"], system["pending"]) == ("openai/m", 0, 3)
    with scripted(lambda _: (401, error("key"))) as server:
        assert run(server.url, "--out", "run")[0].status == 2
    assert not Path("run").exists()


async def cancelled(response):
    raise asyncio.CancelledError


def broken_text(prompt):
    raise ValueError("\ud83d")


@pytest.mark.parametrize(
    ("system", "grader", "status"),
    [
        (cancelled, "number", "error"),
        (lambda prompt: "1", cancelled, "error"),
        (broken_text, "number", "error"),
        (lambda prompt: {"content": "\ud83d\0 1"}, "number", "ok"),
    ],
)
def test_odd_user_code_neither_hangs_nor_ends_the_run(system, grader, status):
    summary = adjudge.run([{"input": "a", "target": "1"}], system, grader=grader)
    assert summary.systems[0].status[status] == 1
