"""Loads answers that are yet to be graded."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adjudge.core.attempts import Attempt
from adjudge.core.items import Item
from adjudge.importers.options import Source
from adjudge.tables import read_table


@dataclass
class Answers:
    attempts: Iterator[Attempt]
    warnings: list[str] = field(default_factory=list)


def load_answers(
    source: Source, suite_items: Sequence[Item], *, columns: Mapping[str, str] | None = None
) -> Answers:
    given: Any = getattr(source, "out", source)
    if isinstance(given, str | os.PathLike) and Path(given).is_dir():
        from adjudge.importers.runs import run_attempts

        return Answers(run_attempts(Path(given)))
    fields = {"system": ["model"], "item": ["id", "task_id"], "response": ["completion"]}
    table = read_table(given, fields, required=["item", "response"], columns=columns)
    known = {item.id for item in suite_items}
    trials: Counter[tuple[str, str]] = Counter()
    attempts = []
    for row in table.rows:
        key = row.text("system") or Path(table.name).stem, row.required("item")
        if key[1] not in known:
            raise row.error(f"the suite has no item {key[1]!r}")
        attempts.append(Attempt(*key, trials[key], row.text("response") or ""))
        trials[key] += 1
    return Answers(iter(attempts))
