"""Samples for an earlier release of MBPP+ answer 21 tasks that it no longer has."""

import gzip
import json
from itertools import islice
from pathlib import Path

import pytest

from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.importers.answers import load_answers

from support.command import cli

SAMPLES = "evalplus-starcoder2/evalplus-starcoder2-15b-instruct-v0.1-mbpp.jsonl"


@pytest.mark.parametrize("spelling", ["Mbpp/{}", "{}"])
def test_only_answers_to_dropped_items_are_left_out(spelling):
    def load(*numbers):
        rows = [{"item": spelling.format(number), "response": "pass"} for number in numbers]
        return load_answers(rows, [Item("Mbpp/2", "Q")], dropped={"Mbpp/2", "Mbpp/83"})

    loaded = load(2, 83)
    assert [attempt.item for attempt in loaded.attempts] == ["Mbpp/2"]
    [notice] = loaded.notices
    assert notice.code == "dropped-items" and "(Mbpp/83)" in notice.text
    with pytest.raises(InputError, match="no item"):
        load(2, 84)


def test_the_command_grades_the_rest_and_names_the_dropped_tasks(data):
    with gzip.open(data / "evalplus-tests" / "MbppPlus.jsonl.gz", "rt") as file:
        tasks = list(file)
    Path("MbppPlus.jsonl").write_text(tasks[0])
    current = {json.loads(task)["task_id"] for task in islice(tasks, 1, None)}
    samples = (data / SAMPLES).read_text().splitlines()
    kept = [line for line in samples if json.loads(line)["task_id"] not in current]
    Path("samples.jsonl").write_text("\n".join(kept))
    flags = ["--data", "MbppPlus.jsonl", "--out", "run", "--json"]
    graded = cli("grade", "mbpp-plus", "samples.jsonl", *flags).json
    [text] = [notice["text"] for notice in graded["notices"] if notice["code"] == "dropped-items"]
    assert "21 items" in text and "Mbpp/83, Mbpp/115" in text and "Mbpp/783" in text
    assert graded["systems"][0]["attempts"] == 1
