"""The user's own items, from a table."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.suites.suite import Suite
from adjudge.tables import Row, TableSource, read_table

_FIELDS = {
    "id": ("item", "item_id", "task_id", "question_id", "unique_id"),
    "input": ("question", "prompt", "problem", "query", "instruction"),
    "target": ("answer", "expected", "expected_answer", "gold", "reference", "label", "ideal"),
    "choices": ("options",),
    "cluster": (),
    "tests": ("test", "test_list"),
    "entry_point": (),
    "setup": ("test_setup_code",),
    "time_limit": (),
}
_PLAIN_NUMBER = re.compile(r"[-+]?[$€£]?\d[\d,]*(\.\d+)?%?")


class OwnItems(Suite):
    def __init__(self, source: TableSource, columns: Mapping[str, str] | None = None) -> None:
        table = read_table(source, _FIELDS, required=["input"], columns=columns)
        lettered = [] if "choices" in table.columns else _option_columns(table.columns)
        tags = [column for column in table.columns if column not in (*_FIELDS, *lettered)]
        self._table = table.name
        self._rows: dict[str, int] = {}
        items = []
        for number, row in enumerate(table.rows):
            item_id = _id(row) if "id" in table.columns else str(number)
            if item_id in self._rows:
                raise row.error(f"the id {item_id!r} is also that of row {self._rows[item_id]}")
            self._rows[item_id] = row.line
            items.append(_item(item_id, row, lettered, tags))
        if not items:
            raise InputError(f"{table.name}: has no items")
        is_file = isinstance(source, str | os.PathLike)
        name = Path(table.name.removesuffix(".gz")).stem if is_file else "items"
        super().__init__(name, items, grader=_evident_grader(items))

    def origin(self, item: Item) -> str:
        return f"{self._table}, row {row}" if (row := self._rows.get(item.id)) else self._table


def _id(row: Row) -> str:
    if (label := row.label("id")) is None:
        raise row.error("'id' is empty")
    return label


def _option_columns(columns: list[str]) -> list[str]:
    """Columns A, B, C, ..., which is how a spreadsheet holds options."""
    by_letter = {re.sub(r"^(OPTION|CHOICE)[ _]?", "", name.upper()): name for name in columns}
    found = []
    for letter in ascii_uppercase:
        if letter not in by_letter:
            break
        found.append(by_letter[letter])
    return found if len(found) > 2 else []


def _item(item_id: str, row: Row, lettered: list[str], tags: list[str]) -> Item:
    choices = _choices(row, lettered)
    target = row.text("target")
    if choices and target is not None:
        target = _letter(row, target.strip(), choices)
    extra: dict[str, Any] = {
        name: text for name in ("entry_point", "setup") if (text := row.text(name))
    }
    tests = row.values.get("tests")
    if tests := tests if isinstance(tests, list) else row.text("tests"):
        extra["tests"] = tests
    if (seconds := row.number("time_limit")) is not None:
        extra["time_limit"] = seconds
    given_tags = {tag: text for tag in tags if (text := row.label(tag)) is not None}
    return Item(
        item_id, row.required("input"), target, choices, given_tags, row.label("cluster"), extra
    )


def _choices(row: Row, lettered: list[str]) -> tuple[str, ...]:
    choices = [row.text(column) or "" for column in lettered] or list(row.texts("choices"))
    while choices and not choices[-1]:
        choices.pop()
    if not all(choices):
        raise row.error(f"option {ascii_uppercase[choices.index('') % 26]} is empty")
    if choices and not 2 <= len(choices) <= len(ascii_uppercase):
        raise row.error(f"an item needs 2 to 26 choices, and this has {len(choices)}")
    return tuple(choices)


def _letter(row: Row, target: str, choices: tuple[str, ...]) -> str:
    letters = list(ascii_uppercase[: len(choices)])
    if target in letters:
        return target
    for same in (str.strip, lambda text: text.strip().casefold()):
        matches = [
            a for a, text in zip(letters, choices, strict=True) if same(text) == same(target)
        ]
        if len(matches) == 1:
            return matches[0]
    if (bare := target.strip("().").upper()) in letters:
        return bare
    why = "; a position could count from 0 or 1" if target.isdigit() else ""
    raise row.error(
        f"the target {target!r} is neither a letter from A to {letters[-1]} "
        f"nor one option's text{why}"
    )


def _evident_grader(items: list[Item]) -> str | None:
    if all("tests" in item.extra for item in items):
        return "code"
    if all(item.choices for item in items):
        return "choice"
    targets = [item.target.strip() for item in items if item.target is not None]
    if targets and not any(item.choices for item in items):
        return "number" if all(map(_PLAIN_NUMBER.fullmatch, targets)) else "exact"
    return None
