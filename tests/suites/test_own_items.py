from pathlib import Path

import pytest

from adjudge import InputError
from adjudge.suites.table_items import TableSuite


def suite(text):
    Path("items.csv").write_text(text.replace(" / ", "\n") + "\n")
    return TableSuite("items.csv")


def targets(found):
    return [item.target for item in found.items]


def keyed(*keys, choices=()):
    return TableSuite([{"input": "q", "target": key, "choices": list(choices)} for key in keys])


@pytest.mark.parametrize("target", ["1e-07", "1.200,5", "1 200", ".5", "−3", "$4", "50%"])
def test_numbers_however_typed_get_the_number_grader(target):
    assert keyed("4", target).grader == "number"


def test_three_digits_after_a_mark():
    assert targets(suite("input;target / a;0,5 / b;3,142")) == ["0,5", "3.142"]
    assert targets(suite('input,target / a,0.5 / b,"3,142"')) == ["0.5", "3,142"]
    for table in ("input;target / a;0,5 / b;12.000", "input;target / a;5 / b;12,000"):
        with pytest.raises(InputError, match=r"row 3: .*decimals or thousands"):
            suite(table)


def test_positions_are_read_where_the_column_shows_their_start():
    assert targets(keyed(0, 1, choices="xyz")) == ["A", "B"]
    assert targets(keyed(3, 1, choices="xyz")) == ["C", "A"]
    assert targets(keyed(3, 1, choices="132")) == ["B", "A"]
    with pytest.raises(InputError, match="could count from 0 or 1"):
        keyed(2, 1, choices="xyz")


def test_a_position_is_not_taken_for_an_options_text():
    rows = [(1, "1234"), (0, "wxyz"), (2, "wxyz")]
    found = TableSuite([{"question": "q", "answer": key, "choices": list(c)} for key, c in rows])
    assert targets(found) == ["B", "A", "C"]


@pytest.mark.parametrize("header", ["A,B", "Option 1,Option 2", "choice_0,choice_1"])
def test_options_in_columns(header):
    assert suite(f"question,{header},answer / q,x,y,B").items[0].choices == ("x", "y")


def test_operands_are_not_options():
    assert suite("question,a,b,answer / Add,3,4,7").items[0].tags == {"a": "3", "b": "4"}


def test_the_expected_answer_outranks_an_answer():
    assert targets(suite("question,answer,expected / q,Paris,Rome")) == ["Rome"]


def test_lists_are_not_compared_as_their_json():
    assert targets(keyed(["Paris"])) == ["Paris"]
    with pytest.raises(InputError, match="row 1: the target is a list"):
        keyed(["Paris", "paris"]).grader.fit([])


def test_a_conversation_is_not_asked_as_its_json():
    asked = {"role": "user", "content": "Why?"}
    assert TableSuite([{"input": [asked]}]).items[0].input == "Why?"
    briefed = TableSuite([{"input": [{"role": "system", "content": "Be brief."}, asked]}]).items[0]
    assert (briefed.input, briefed.history[0].content) == ("Why?", "Be brief.")
