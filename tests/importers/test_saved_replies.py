"""A saved reply that was cut off, refused or broken off is treated as a live one is."""

import json
from pathlib import Path

import pytest

from adjudge.core.items import Item
from adjudge.importers.answers import load_answers

ITEMS = [Item("1", "Q", "1")]


@pytest.mark.parametrize(
    ("reason", "status"),
    [
        ("STOP", "ok"),
        ("a reason of the tool's own", "ok"),
        ("MAX_TOKENS", "truncated"),
        ("max_output_tokens", "truncated"),
        ("model_context_window_exceeded", "truncated"),
        ("refusal", "refused"),
        ("SAFETY", "refused"),
        ("error", "error"),
        ("abort", "error"),
    ],
)
def test_each_vendors_finish_reason_is_known(reason, status):
    rows = [{"item": 1, "response": "1", "finish_reason": reason}]
    assert [attempt.status for attempt in load_answers(rows, ITEMS).attempts] == [status]


@pytest.mark.parametrize(("error", "codes"), [("timed out", ["scored-errors"]), ("None", [])])
def test_a_response_beside_an_error_is_not_graded_in_silence(error, codes):
    loaded = load_answers([{"item": 1, "response": "Sorry", "error": error}], ITEMS)
    assert [notice.code for notice in loaded.notices] == codes


def test_a_batch_keeps_its_cached_and_reasoning_tokens():
    usage = {"input_tokens": 9, "output_tokens": 5}
    usage |= {"input_tokens_details": {"cached_tokens": 4}}
    usage |= {"output_tokens_details": {"reasoning_tokens": 3}}
    body = {"model": "m", "status": "completed", "output": [], "usage": usage}
    Path("batch.jsonl").write_text(json.dumps({"custom_id": "1", "response": {"body": body}}))
    [attempt] = load_answers("batch.jsonl", ITEMS).attempts
    used = attempt.usage
    assert (used.input_tokens, used.cached_tokens, used.reasoning_tokens) == (9, 4, 3)
