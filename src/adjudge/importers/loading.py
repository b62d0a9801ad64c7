"""Loads results from any source."""

import os
from pathlib import Path
from typing import Any, Unpack

from adjudge.core.results import ItemInfo, Outcome, Results, Scale, SystemResults
from adjudge.importers.options import ReadOptions, Source
from adjudge.tables import read_table

_FIELDS = {"system": ["model"], "item": ["id"], "score": ["correct"], "trial": [], "cluster": []}


def load_results(*sources: Source, **reading: Unpack[ReadOptions]) -> Results:
    merged = Results([])
    for source in sources:
        one = _load(getattr(source, "out", source), reading)
        merged.systems += one.systems
        merged.warnings += one.warnings
    return merged


def _load(source: Any, reading: ReadOptions) -> Results:
    if isinstance(source, Results):
        return source
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        from adjudge.importers.runs import read_run

        return read_run(Path(source))
    table = read_table(source, _FIELDS, required=["item", "score"], columns=reading.get("columns"))
    scale = Scale(*given) if (given := reading.get("scale")) else None
    unit = scale.to_unit if scale else float
    mark = reading.get("pass_mark")
    tags = [column for column in table.columns if column not in _FIELDS]
    systems: dict[str, SystemResults] = {}
    for row in table.rows:
        name, item = row.text("system") or Path(table.name).stem, row.required("item")
        if name not in systems:
            systems[name] = SystemResults(name, source=table.name, scale=scale)
            systems[name].pass_mark = None if mark is None else unit(mark)
        outcomes = systems[name].outcomes.setdefault(item, [])
        score = row.number("score")
        trial = len(outcomes)
        outcomes.append(
            Outcome(trial, None, "error") if score is None else Outcome(trial, unit(score))
        )
        found = {tag: text for tag in tags if (text := row.text(tag))}
        systems[name].items[item] = ItemInfo(row.text("cluster"), found)
    return Results(list(systems.values()))
