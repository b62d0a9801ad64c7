"""Loads results from any mix of runs, judged runs, tables and other tools' logs."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from adjudge.analysis.averages import SEVERAL_SUITES, SUITE, averaged, averaged_over, several_suites
from adjudge.core.errors import InputError, some, unknown
from adjudge.core.invocation import option, option_name
from adjudge.core.notices import Notice, distinct
from adjudge.core.outcomes import NOT_APPLICABLE, STATUS_CODES
from adjudge.core.results import Results, SystemResults
from adjudge.core.text import count
from adjudge.files.decoding import decoding
from adjudge.importers.logs.log import UNIT, NoResults
from adjudge.importers.logs.results import results_from_logs
from adjudge.importers.options import ReadOptions, Source, path_of
from adjudge.importers.recognition import TableFile, recognise
from adjudge.importers.runs import read_run, run_folder
from adjudge.importers.scoring import Scoring, categories_for
from adjudge.importers.systems import distinct_names
from adjudge.importers.tables.results import results_from_table
from adjudge.judging.judged_run import read_judged

_OVERALL = "score"


def load_results(
    *sources: Source, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results:
    """Every system of every source, in order. Two sources are never pooled into one system.

    Rows of one id that differ in the tag `apart` are items of one cluster, not trials.
    """
    for name in reading.keys() - ReadOptions.__annotations__.keys():
        raise unknown("option", name, ReadOptions.__annotations__)
    if not sources:
        raise InputError("no results were given")
    if (rows := reading.get("rows_per_item")) is not None and rows < 1:
        raise InputError(f"{option_name('rows_per_item')} must be at least 1, not {rows}")
    scoring = Scoring(reading)
    with decoding(reading.get("encoding")):
        parts = [part for one in _flat(sources) for part in _load(one, reading, scoring, apart)]
    scoring.check_all_used()
    systems = [system for part in parts for system in part.systems]
    names = distinct_names([(system.name, system.suite, system.source) for system in systems])
    systems = [replace(system, name=name) for system, name in zip(systems, names, strict=True)]
    for system in systems:
        scoring.mark(system)
    notices = [*scoring.notices, *(notice for part in parts for notice in part.notices)]
    return Results(systems, distinct(notices))


def read_any_run(path: Path) -> Results:
    """A judged run reads as the results of the systems that were judged."""
    judged = read_judged(run_folder(path) or path)
    return judged.results() if judged else read_run(path)


def _flat(sources: tuple[Any, ...]) -> list[Any]:
    """A list of paths is as good as the paths."""
    flat: list[Any] = []
    for source in sources:
        listed = isinstance(source, list | tuple) and source and path_of(source[0])
        flat += source if listed else [source]
    return flat


def _load(source: Any, reading: ReadOptions, scoring: Scoring, apart: str | None) -> list[Results]:
    if isinstance(source, Results):
        return [_rescored(source, scoring)]
    if (path := path_of(source)) is None:
        return [results_from_table(source, reading, scoring, apart)]
    found = recognise(path)
    if reading.get("rows_per_item") and not found.tables:
        found.notices.append(
            Notice(
                "unused-option",
                f"{path}: is not a table, so {option('rows_per_item')} does not apply to it",
            )
        )
    return [
        Results([], found.notices),
        *(_rescored(read_any_run(run), scoring) for run in found.runs),
        *([results_from_logs(found.logs, scoring)] if found.logs else []),
        *_from_tables(found.tables, lambda one: results_from_table(one, reading, scoring, apart)),
    ]


def _from_tables(tables: list[TableFile], read: Callable[[TableFile], Results]) -> list[Results]:
    """A folder of results may also hold the questions, or a list of its files."""
    parts, unscored = [], {}
    for table in tables:
        try:
            parts.append(read(table))
        except NoResults as error:
            unscored[table] = error
    if not unscored:
        return parts
    if not parts:
        raise next(iter(unscored.values()))
    text = f"left out {count(len(unscored), 'file')} with no scores: {some(map(str, unscored), 3)}"
    return [*parts, Results([], [Notice("files-left-out", text)])]


def _rescored(results: Results, scoring: Scoring) -> Results:
    """Results that are already in [0, 1], scored by one of their axes if the user picks one."""
    systems, notices = [], list(results.notices)
    idle = _suites_without(scoring.scorer, results.systems)
    if idle:
        text = (
            f"no score is named {scoring.scorer!r} on {some(idle)}, so the main one is used there"
        )
        notices.append(Notice("scorer", text))
    for system in results.systems:
        scoring.scale_of(system.scale or UNIT)
        if scoring.scorer is not None and system.suite not in idle:
            axes = system.outcomes.axes
            main = scoring.scorer if scoring.scorer == system.scorer else _OVERALL
            if (axis := scoring.choose(system.source, list(dict.fromkeys([main, *axes])))) in axes:
                notices += _not_applicable(system, axis)
                system = _on_axis(system, axis)
        systems.append(system)
    return Results(systems, notices)


def _suites_without(scorer: str | None, systems: list[SystemResults]) -> list[str | None]:
    """Those that lack a score which another suite of the same run has."""
    having = {s.suite for s in systems if scorer and scorer in (s.scorer, *s.outcomes.axes)}
    return list({s.suite: None for s in systems if having and s.suite not in having})


def _not_applicable(system: SystemResults, axis: str) -> list[Notice]:
    if not (apart := int((system.outcomes.scores(axis) == NOT_APPLICABLE).sum())):
        return []
    text = f"the score {axis!r} does not apply to {count(apart, 'attempt')}, which it leaves out"
    return [Notice("not-applicable", text).about(system.name)]


def _on_axis(system: SystemResults, axis: str) -> SystemResults:
    scores = system.outcomes.scores(axis)
    status = np.where(np.isnan(scores), STATUS_CODES["error"], system.outcomes.column("status"))
    category = categories_for(scores, system.outcomes.column("category"))
    return replace(
        system,
        outcomes=system.outcomes.with_columns(score=scores, status=status, category=category),
        scorer=axis,
        judge=system.judge_of(axis),
        race=system.race if axis == system.scorer else None,  # It was run on the main score.
    )


def load_scored(
    *sources: Source, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results:
    """A table with no score is a mistake, but a run with none is only incomplete."""
    results = load_results(*sources, apart=apart, **reading)
    systems = results.systems
    if any(system.is_scored() for system in systems):
        return results
    origins = dict.fromkeys(system.source for system in systems if system.source)
    if not any(map(run_folder, origins)):
        where = some(origins) or "the results"
        raise InputError(f"{where}: nothing was scored; every score is empty or has failed")
    return results


def load_for_analysis(
    *sources: Source, average: str | None, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results:
    """For `score`, `compare` and `rank`: averaged over a tag, or with a hint if they could be.

    A run of several suites is averaged over them by default.
    """
    results = load_scored(*sources, apart=apart or average, **reading)
    if average is None and apart is None and are_runs_of_several_suites(results):
        average = SUITE
    if average is not None:
        return averaged(results, average)
    return Results(results.systems, results.notices + several_suites(results))


@contextmanager
def explaining(results: Results) -> Iterator[None]:
    """An error ends a command before its notices are shown, so it takes the one that may help."""
    try:
        yield
    except InputError as error:
        for notice in results.notices:
            if notice.code in (SEVERAL_SUITES, "totals-only"):
                raise InputError(f"{error}. Note that {notice.text}") from None
        raise


def are_runs_of_several_suites(results: Results) -> bool:
    suites = Counter(source for source, _ in {(s.source, s.suite) for s in results.systems})
    return all(number > 1 and run_folder(source) for source, number in suites.items())


def load_prior(
    source: Source | None, of: Results, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results | None:
    """Earlier results, whose items and systems go by the same names as those that they inform."""
    if source is None:
        return None
    average = averaged_over(of)
    return averaged(load_scored(source, apart=apart or average, **reading), average)
