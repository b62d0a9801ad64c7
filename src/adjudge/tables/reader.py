"""Reads a table row by row, under the column names that the caller asks for."""

import csv
import gzip
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adjudge.core.errors import InputError

TableSource = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


@dataclass(slots=True)
class Row:
    table: str
    line: int
    values: dict[str, Any]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.table}, row {self.line}: {cause}")

    def text(self, column: str) -> str | None:
        """The cell as text, or None where it is empty."""
        value = self.values.get(column)
        return None if value is None or value == "" else str(value)

    def required(self, column: str) -> str:
        if (text := self.text(column)) is None:
            raise self.error(f"{column!r} is empty")
        return text

    def number(self, column: str) -> float | None:
        """The cell as a number, or None where it is empty."""
        text = self.text(column)
        try:
            return None if text is None else float(self.values[column])
        except (TypeError, ValueError):
            raise self.error(f"{column!r} is {text!r}, not a number") from None

    def texts(self, column: str) -> tuple[str, ...]:
        """The cell as a list of texts."""
        value = self.values.get(column) or ()
        return tuple(map(str, json.loads(value) if isinstance(value, str) else value))


@dataclass
class Table:
    """Rows can be iterated once."""

    name: str
    columns: list[str]
    rows: Iterator[Row]


def read_table(
    source: TableSource,
    fields: Mapping[str, Sequence[str]] | None = None,
    *,
    required: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    header: Sequence[str] | None = None,
) -> Table:
    """Opens a table.

    `fields` gives each wanted column's other usual names, best first; `columns` is the user's own
    mapping from a field to a column. Other columns keep their names. `header` names the columns of
    a file that has no header row.
    """
    if isinstance(source, str | os.PathLike):
        name, records = str(source), _records(Path(source), header)
    else:
        name, records = "the table", list(enumerate(map(dict, source), 1))
    present = list(dict.fromkeys(key for _, record in records for key in record))
    renamed = {}
    for field, others in (fields or {}).items():
        names = [(columns or {}).get(field, field), *others]
        if found := next((n for n in names if n in present and n not in renamed), None):
            renamed[found] = field
    known = [renamed.get(column, column) for column in present]
    for field in required:
        if field not in known:
            raise InputError(f"{name}: has no {field!r} column")
    rows = (
        Row(name, line, {renamed.get(key, key): value for key, value in record.items()})
        for line, record in records
    )
    return Table(name, known, rows)


def _records(path: Path, header: Sequence[str] | None) -> list[tuple[int, dict[str, Any]]]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    opener: Any = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        if ".csv" in path.suffixes:
            reader = csv.DictReader(file, header)
            return [(reader.line_num, record) for record in reader]
        lines = enumerate(file.read().split("\n"), 1)
        return [(number, json.loads(line)) for number, line in lines if line.strip()]
