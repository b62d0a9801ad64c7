"""Which answers are judged, and which of other tools' scores are a judge's."""

import json
from pathlib import Path

import pytest

import adjudge

# promptfoo's MODEL_GRADED_ASSERTION_TYPES, in src/assertions/index.ts.
MODEL_GRADED = """agent-rubric answer-relevance context-faithfulness context-recall
context-relevance factuality llm-rubric model-graded-closedqa model-graded-factuality search-rubric
trajectory:goal-success"""


def is_judged(scorer=None, **row):
    row |= {"success": True, "prompt": {}, "namedScores": {"tone": 1}}
    Path("out.json").write_text(json.dumps({"results": [row]}))
    return "model-graded" in [one.code for one in adjudge.score("out.json", scorer=scorer).notices]


def test_each_of_promptfoos_model_graded_assertions_is_judged_wherever_it_stands():
    for kind in MODEL_GRADED.split():
        inner = {"type": "assert-set", "assert": [{"type": f"not-{kind}"}]}
        assert is_judged(testCase={"assert": [{"type": "assert-set", "assert": [inner]}]}), kind
        assert is_judged(gradingResult={"componentResults": [{"assertion": {"type": kind}}]}), kind
    assert not is_judged(gradingResult={"componentResults": [{"assertion": {"type": "regex"}}, {}]})
    checks = [{"type": "llm-rubric", "metric": "{{aspect}}"}, {"type": "regex", "metric": "tone"}]
    assert is_judged("tone", testCase={"assert": checks})


def test_of_several_suites_the_open_ended_one_is_judged():
    def suite(name, grader, target=None):
        items = [adjudge.Item("1", f"The {name} question", target)]
        return adjudge.Suite(name, items, grader=grader)

    seen, systems = [], {"old": lambda prompt: "7", "new": lambda prompt: "8"}
    adjudge.run([suite("sums", "number", "7"), suite("chat", "none")], systems, out="card")
    found = adjudge.judge("card", model=lambda prompt: seen.append(prompt) or "[[A]]")
    assert found.systems[1].items == 1
    assert ["The chat question" in prompt for prompt in seen] == [True, True]

    adjudge.run([suite("chat", "none"), suite("poems", "none")], systems, out="two")
    with pytest.raises(adjudge.InputError, match=r"\(chat, poems\), more than one"):
        adjudge.judge("two", model=lambda prompt: "[[A]]")
