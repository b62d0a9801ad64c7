"""Tool calling over HTTP. Requests and canned replies are checked against the official SDKs."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import anthropic.types
import openai.types.chat
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

import adjudge
from adjudge.importers.runs import run_attempts

from support.servers import completion, scripted
from support.till import till_suite

adapter = cache(TypeAdapter)


def spelt_out(value):
    """Pydantic checks an Iterable field only as it is read."""
    if isinstance(value, dict):
        return {key: spelt_out(part) for key, part in value.items()}
    return [spelt_out(part) for part in value] if isinstance(value, list | Iterator) else value


class OpenAI:
    model, request_type = "openai/m", CompletionCreateParamsNonStreaming

    @staticmethod
    def reply(text=None, calls=(), cut_off=False):
        wire = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, given in calls
            for arguments in [given if isinstance(given, str) else json.dumps(given)]
        ]
        finish = "length" if cut_off else "tool_calls" if calls else "stop"
        body = completion(text, finish, tool_calls=wire or None)
        openai.types.chat.ChatCompletion.model_validate(body)
        return body

    @staticmethod
    def results(body):
        return [(m["tool_call_id"], m["content"]) for m in body["messages"] if m["role"] == "tool"]

    @staticmethod
    def schemas(body):
        return {t["function"]["name"]: t["function"]["parameters"] for t in body["tools"]}


class Anthropic:
    model, request_type = "anthropic/m", MessageCreateParamsNonStreaming

    @staticmethod
    def reply(text=None, calls=(), cut_off=False, first=()):
        blocks = [*first, *([{"type": "text", "text": text}] if text else [])]
        blocks += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
        body = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": blocks}
        body["stop_reason"] = "max_tokens" if cut_off else "tool_use" if calls else "end_turn"
        body["usage"] = {"input_tokens": 10, "output_tokens": 5}
        anthropic.types.Message.model_validate(body)
        return body

    @staticmethod
    def results(body):
        turns = [m["content"] for m in body["messages"] if isinstance(m["content"], list)]
        blocks = [block for turn in turns for block in turn if block["type"] == "tool_result"]
        return [(block["tool_use_id"], block["content"]) for block in blocks]

    @staticmethod
    def schemas(body):
        return {tool["name"]: tool["input_schema"] for tool in body["tools"]}


both_formats = pytest.mark.parametrize("wire", [OpenAI, Anthropic])


def play(wire, replies, suite=None):
    """The score, the stored attempt and the requests of one attempt with these replies."""
    coming = iter(replies)
    with scripted(lambda body: next(coming)) as server:
        summary = adjudge.run(suite or till_suite(), wire.model, base_url=server.url, out="run")
    bodies = [body for _, _, body in server.requests]
    for body in bodies:
        # A field that the SDK does not know would be dropped here.
        assert spelt_out(adapter(wire.request_type).validate_python(body)) == body
    (attempt,) = run_attempts(Path("run"))
    return summary.systems[0].metrics["mean"].value, attempt, bodies


@both_formats
def test_a_call_is_made_and_its_result_sent_back(wire):
    score, attempt, bodies = play(
        wire, [wire.reply("Paying.", [("c1", "pay", {"cents": 5})]), wire.reply("Paid.")]
    )
    assert wire.schemas(bodies[0]) == {
        "pay": {
            "type": "object",
            "properties": {
                "cents": {"type": "integer"},
                "way": {"enum": ["card", "cash"], "default": "card"},
            },
            "required": ["cents"],
            "additionalProperties": False,
        },
        "total": {
            "type": "object",
            "properties": {},
            "required": [],
            "additionalProperties": False,
        },
    }
    assert wire.results(bodies[1]) == [("c1", "paid 5 by card")]
    assert (score, attempt.state, attempt.response) == (1, {"paid": [5]}, "Paid.")
    assert [m.role for m in attempt.transcript] == ["user", "assistant", "tool", "assistant"]
    assert (attempt.usage.input_tokens, attempt.usage.output_tokens) == (20, 10)


@both_formats
def test_parallel_calls_are_each_answered_in_order(wire):
    calls = [("a", "pay", {"cents": 2}), ("b", "pay", {"cents": -1}), ("c", "total", {})]
    score, _, bodies = play(wire, [wire.reply(calls=calls), wire.reply("Done.")], till_suite([2]))
    assert wire.results(bodies[1]) == [
        ("a", "paid 2 by card"),
        ("b", "Error: cents cannot be negative"),
        ("c", '{"cents":2}'),
    ]
    assert score == 1
    if wire is Anthropic:
        assert [turn["role"] for turn in bodies[1]["messages"]] == ["user", "assistant", "user"]
        assert [b["is_error"] for b in bodies[1]["messages"][-1]["content"]] == [False, True, False]


@both_formats
@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("refund", {"cents": 5}, "there is no tool 'refund'; use pay, total"),
        ("pay", {}, "missing required field `cents`"),
        ("pay", {"cents": "five"}, "Expected `int`, got `str`"),
        ("pay", {"cents": 5, "way": "cheque"}, "'cheque'"),
        ("pay", {"cents": 5, "tip": 1}, "unknown field `tip`"),
    ],
)
def test_a_bad_call_goes_back_to_the_model_which_can_mend_it(wire, name, arguments, told):
    replies = [
        wire.reply(calls=[("bad", name, arguments)]),
        wire.reply(calls=[("good", "pay", {"cents": 5})]),
        wire.reply("Paid."),
    ]
    score, attempt, bodies = play(wire, replies)
    ((call, result),) = wire.results(bodies[1])
    assert call == "bad" and told in result
    assert (score, attempt.state) == (1, {"paid": [5]})


@pytest.mark.parametrize("written", ['{"cents": 5', "[5]", "cents=5", '{"cents": 5}{"cents": 5}'])
def test_arguments_that_are_no_json_object_are_stored_but_not_sent_back(written):
    replies = [OpenAI.reply(calls=[("c", "pay", written)]), OpenAI.reply("Paid.")]
    score, attempt, bodies = play(OpenAI, replies)
    assert (score, attempt.status, attempt.state) == (0, "ok", {"paid": []})
    assert attempt.transcript[1].tool_calls[0].arguments == written
    assert written in OpenAI.results(bodies[1])[0][1]
    assert bodies[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


@both_formats
def test_a_call_in_a_reply_that_was_cut_off_is_not_made(wire):
    score, attempt, _ = play(wire, [wire.reply(calls=[("c", "pay", {"cents": 5})], cut_off=True)])
    assert (score, attempt.status, attempt.state) == (0, "truncated", {"paid": []})


def test_signed_thinking_goes_back_unchanged():
    thought = {"type": "thinking", "thinking": "Five.", "signature": "abc"}
    asked = Anthropic.reply(calls=[("c", "pay", {"cents": 5})], first=[thought])
    _, _, bodies = play(Anthropic, [asked, Anthropic.reply("Paid.")])
    assert bodies[1]["messages"][1]["content"] == asked["content"]


def test_a_blank_turn_is_not_sent_to_anthropic():
    replies = [Anthropic.reply("\n"), Anthropic.reply("No.")]
    _, _, bodies = play(Anthropic, replies, till_suite(extra={"turns": ["Well?"]}))
    assert [bool(turn["content"].strip()) for turn in bodies[1]["messages"]] == [True] * 3


@both_formats
def test_a_retried_request_does_not_repeat_the_tool_call(wire):
    busy = (503, {"error": {"message": "busy"}}, {"Retry-After": "0"})
    replies = [wire.reply(calls=[("c", "pay", {"cents": 5})]), busy, wire.reply("Paid.")]
    score, attempt, bodies = play(wire, replies)
    assert (score, attempt.state, len(bodies)) == (1, {"paid": [5]}, 3)


@both_formats
def test_a_model_plays_the_user(wire):
    said = iter([wire.reply("By cash."), wire.reply("[DONE]")])
    with scripted(lambda body: next(said)) as server:
        user = adjudge.Model(wire.model, base_url=server.url)
        replies = [
            wire.reply("Card or cash?"),
            wire.reply(calls=[("c", "pay", {"cents": 5, "way": "cash"})]),
            wire.reply("Paid."),
        ]
        score, _, _ = play(wire, replies, till_suite(extra={"persona": "Likes cash."}, user=user))
    last = server.requests[-1][2]
    assert score == 1
    assert "Likes cash." in json.dumps(last) and "tools" not in last
    assert [(m["role"], m["content"]) for m in last["messages"][-4:]] == [
        ("assistant", "Pay me 5."),
        ("user", "Card or cash?"),
        ("assistant", "By cash."),
        ("user", "Paid."),
    ]
