"""What comes with an error is an apology or a part of a reply, and gets no score."""

import pytest

import adjudge

from support.servers import scripted

ITEMS = [{"input": "Q", "target": "1"}]


@pytest.mark.parametrize("more", [{}, {"usage": {"cost": 0}}, {"status": 503}])
@pytest.mark.parametrize(("error", "status"), [("timed out", "error"), (None, "ok")])
def test_a_function_that_returns_content_and_an_error(more, error, status):
    summary = adjudge.run(ITEMS, lambda prompt: {"content": "1", "error": error, **more})
    assert summary.systems[0].status[status] == 1


def test_the_content_is_kept_to_be_read():
    summary = adjudge.run(ITEMS, lambda prompt: {"content": "So far 1", "error": "timed out"})
    [trial] = adjudge.show(summary, item="0").items[0].trials
    assert (trial.response, trial.score) == ("So far 1", None) and "timed out" in trial.note


@pytest.mark.parametrize(
    ("path", "error", "status"),
    [("text", {"code": 422}, "error"), ("text", None, "ok"), ("error", "1", "ok")],
)
def test_a_service_that_returns_an_answer_and_an_error(path, error, status):
    with scripted(lambda body: {"text": "1", "error": error}) as server:
        summary = adjudge.run(ITEMS, {"service": adjudge.Model(server.url, answer=path)})
    assert summary.systems[0].status[status] == 1
