"""Writes rows as the kind of table that the file's ending names."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from adjudge.core.errors import InputError


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> int:
    """Returns the number of rows written."""
    if path.suffix not in (".csv", ".jsonl"):
        raise InputError(f"{path}: the name must end in .csv or .jsonl")
    records = [{column: row.get(column) for column in columns} for row in rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(records)
        else:
            file.writelines(json.dumps(record) + "\n" for record in records)
    return len(records)
