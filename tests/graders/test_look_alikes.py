"""Answers that look like another value: decimals that go on for ever, and hyphenated codes."""

import pytest

from support.grading import grade

WAYS = ["The answer is {}", "The answer is {} I hope it helps.", r"\boxed{{{}}}", "{}"]


@pytest.mark.parametrize("grader", ["number", "math"])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("written", "exact", "cut"),
    [
        ("0.333...", "1/3", "0.333"),
        ("0.333…", "1/3", "0.333"),
        (r"0.1666\ldots", "1/6", "0.1666"),
        ("-2.1818...", "-24/11", "-2.1818"),
    ],
)
def test_a_recurring_decimal_has_its_exact_value(grader, way, written, exact, cut):
    assert [grade(grader, way.format(written), key).score for key in (exact, cut)] == [1, 0]


@pytest.mark.parametrize("grader", ["number", "math"])
def test_a_target_may_recur(grader):
    assert [grade(grader, said, "0.333...").score for said in ("1/3", "0.333")] == [1, 0]


def test_other_digits_that_trail_off_are_compared_as_a_guess():
    graded = grade("number", "The answer is 3.14159...", "3.14159")
    assert (graded.score, graded.reading) == (1, "guessed")
    assert grade("number", "The answer is 44...", "44").reading == "marked"


@pytest.mark.parametrize(
    ("response", "target", "score"),
    [
        (r"\boxed{555-1234}", "-679", 0),
        (r"\boxed{556-1235}", "555-1234", 0),
        (r"\boxed{-679}", "555-1234", 0),
        (r"\boxed{1-800-555-1234}", "-2588", 0),
        (r"\boxed{4-2}", "3-1", 0),
        (r"\boxed{555-1234}", "555-1234", 1),
        ("The answer is 555-1234.", "555-1234", 1),
        (r"\boxed{555 - 1234}", "-679", 1),
        (r"\boxed{1000-1}", "999", 1),
    ],
)
def test_a_phone_number_or_a_score_is_no_subtraction(response, target, score):
    assert grade("math", response, target).score == score
