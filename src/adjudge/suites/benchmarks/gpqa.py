"""GPQA: graduate-level science questions with four options (Rein et al., 2023)."""

import random
from pathlib import Path
from typing import Literal

from adjudge.core.hashing import derive_seed
from adjudge.core.items import Item
from adjudge.files.table_reader import Row
from adjudge.suites.datasets import Dataset, rows_in
from adjudge.suites.multiple_choice import Style, choice_suite
from adjudge.suites.suite import Suite

_SIZES = {"diamond": 198, "main": 448, "extended": 546}
_ANSWERS = ("Correct Answer", "Incorrect Answer 1", "Incorrect Answer 2", "Incorrect Answer 3")
_TAGS = {"domain": "High-level domain", "subdomain": "Subdomain"}


def build(
    data: Path | None,
    *,
    subset: Literal["diamond", "main", "extended"] = "diamond",
    seed: int = 0,
    style: Style = "cot",
) -> Suite:
    """`seed` fixes the order of the options, which in the data always has the right one first."""
    dataset, config = Dataset(data, "Idavidrein/gpqa"), f"gpqa_{subset}"
    files = dataset.files("train", config, [f"{config}.csv", f"dataset/{config}.csv"])
    fields = dict.fromkeys(("Record ID", *_TAGS.values()), ())
    rows = rows_in(files, "Question", *_ANSWERS, fields=fields)
    suite = choice_suite("gpqa", (_item(n, row, seed) for n, row in enumerate(rows)), style)
    suite.options |= {"subset": subset, "option seed": seed}
    return dataset.recorded(suite, _SIZES[subset])


def _item(number: int, row: Row, seed: int) -> Item:
    question = row.required("Question").strip()
    # By the question, so that it has one order in every subset and every copy of the file.
    rng = random.Random(derive_seed(seed, question.split()))
    order = sorted(_ANSWERS, key=lambda _: rng.random())
    return Item(
        row.label("Record ID") or str(number),
        question,
        "ABCD"[order.index(_ANSWERS[0])],
        tuple(row.required(column).strip() for column in order),
        {tag: value for tag, column in _TAGS.items() if (value := row.label(column))},
    )
