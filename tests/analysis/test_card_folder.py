"""Folders and tables that hold more than is asked of them."""

from pathlib import Path

import pytest

import adjudge
from adjudge import InputError


def test_tables_without_scores_are_left_out_of_a_folder_and_damaged_results_are_not():
    Path("card").mkdir()
    Path("card/files.csv").write_text("file,origin\na.csv,here\n")
    Path("card/items.csv").write_text("id,question\n1,Why?\n")
    with pytest.raises(InputError, match="has no 'item' column"):
        adjudge.score("card")
    Path("card/a.csv").write_text("id,score\n1,1\n2,0\n")
    found = adjudge.score("card")
    assert [system.name for system in found.systems] == ["a"]
    assert [notice.code for notice in found.notices] == ["files-left-out"]
    Path("card/b.csv").write_text("left,right,score\nx,x,1\nx,y,0\n")
    with pytest.raises(InputError, match=r"b\.csv: has no 'item' column"):
        adjudge.score("card")


def test_answers_to_more_questions_than_the_suite_asks_are_graded_if_none_is_missing():
    items = [{"input": f"What is {n} and {n}?", "target": 2 * n} for n in range(3)]
    replies = [{"question": f"What is {n} and {n}?", "response": str(2 * n)} for n in range(5)]
    graded = adjudge.grade(items, replies, out="all")
    assert graded.systems[0].items == 3
    assert "2 questions that the suite does not ask" in graded.warnings[0]
    with pytest.raises(InputError, match="no item that asks 'What is 3"):
        adjudge.grade(items, replies[1:], out="some")
