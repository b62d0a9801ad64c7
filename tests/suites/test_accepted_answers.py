"""Suites that are built from items keep to all of an item's accepted answers."""

import json
import random
from itertools import islice
from pathlib import Path

from adjudge.core.items import Item
from adjudge.data_contamination.variants.shuffling import shuffled
from adjudge.suites.loading import load_suite


def test_no_distractor_holds_any_accepted_answer():
    row = {"input": "Which city?", "target": ["Paris", "Lutetia"], "passage": "It is Paris."}
    row["distractors"] = ["Paris is large.", "Lutetia was small.", "Rome is old."]
    Path("items.jsonl").write_text(json.dumps(row))
    suite = load_suite("passages", data="items.jsonl", options={"passages": 2, "positions": 1})
    assert "Document 2: Rome is old." in suite.prompt(suite.items[0])


def test_accepted_letters_move_with_their_options():
    item = Item("a", "A prime?", "A", ("2", "4", "5", "6"), accepted=("A", "C"))
    variants = list(islice(shuffled(item, random.Random(0)), 10))
    named = [[one.choices["ABCD".index(letter)] for letter in one.accepted] for one in variants]
    assert named == [["2", "5"]] * 10
