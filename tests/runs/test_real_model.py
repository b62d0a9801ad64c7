"""Opt in by pointing ADJUDGE_TEST_BASE_URL at any OpenAI-compatible server on this machine."""

import os

import pytest

import adjudge

URL = os.environ.get("ADJUDGE_TEST_BASE_URL")
pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(not URL, reason="opt-in: set ADJUDGE_TEST_BASE_URL to a served model"),
]


@pytest.mark.parametrize("suite", ["gsm8k", "mmlu"])
def test_a_real_model_is_run_to_a_verdict(data, suite):
    name = "openai/" + os.environ.get("ADJUDGE_TEST_MODEL", "smollm2-135M")
    models = [adjudge.Model(name, f"at {t}", URL, temperature=t, max_tokens=200) for t in (0, 1)]
    summary = adjudge.run(suite, models, data=data / suite, limit=4, concurrency=4)
    assert (summary.exit_status, summary.comparison.items) == (0, 4)
    assert all(used.output_tokens > 0 for used in summary.usage)
