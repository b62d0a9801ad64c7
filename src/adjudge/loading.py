"""Loads results from any mix of runs, judged runs, tables and other tools' logs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

from adjudge.analysis.averages import SEVERAL_SUITES, averaged_over, several_suites
from adjudge.analysis.pooling import SUITE
from adjudge.analysis.previous import beside_today
from adjudge.analysis.repeated_questions import with_repeats_clustered
from adjudge.analysis.selection import Query, on_scorer, select, with_direction
from adjudge.core.errors import InputError, some, unknown
from adjudge.core.invocation import option, option_name
from adjudge.core.notices import Notice, distinct
from adjudge.core.results import Results, are_runs_of_several_suites
from adjudge.core.text import count
from adjudge.files.decoding import decoding
from adjudge.files.table_reader import NoSuchColumn
from adjudge.importers.logs.log import UNIT, NoResults
from adjudge.importers.logs.results import results_from_logs
from adjudge.importers.options import ReadOptions, Source, path_of
from adjudge.importers.recognition import TableFile, recognise
from adjudge.importers.runs import read_earlier, run_folder
from adjudge.importers.scoring import Scoring
from adjudge.importers.tables.layout import find_layout
from adjudge.importers.tables.results import results_from_table
from adjudge.judging.answers import load_answers_to_judge
from adjudge.judging.judged_results import read_judged_run
from adjudge.judging.unscored import as_results
from adjudge.store.earlier import earlier_versions
from adjudge.store.reader import reading as reading_run


def load_results(
    *sources: Source, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results:
    """Each system on the score that `reading` names, under a name of its own."""
    return select(read_results(*sources, apart=apart, **reading), Query(reading.get("scorer")))


def load_scored_or_not(*sources: Source, **reading: Unpack[ReadOptions]) -> Results:
    """As `load_results`, but answers that nothing has scored are taken too."""
    try:
        return load_results(*sources, **reading)
    except NoResults as unscored:
        try:
            answers = load_answers_to_judge(sources, reading.get("columns"))
        except InputError as error:
            raise InputError(f"{unscored}. Read as unscored answers, {error}") from None
        # With no question or reply named, it is more likely scores under an unknown heading.
        is_guess = any(notice.code == "guessed-columns" for notice in answers.notices)
        if is_guess and not any(prompt.input for prompt in answers.prompts.values()):
            raise
        return as_results(answers)


def read_results(
    *sources: Source, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results:
    """Every system on every suite of every source, in order, with all its scores.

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
    systems = [scoring.marked(system) for part in parts for system in part.systems]
    notices = distinct(notice for part in parts for notice in part.notices)
    results = with_repeats_clustered(Results(systems, notices))
    return with_direction(results, scoring.lower_is_better)


def _flat(sources: tuple[Any, ...]) -> list[Any]:
    """A list of paths is as good as the paths."""
    flat: list[Any] = []
    for source in sources:
        listed = isinstance(source, list | tuple) and source and path_of(source[0])
        flat += source if listed else [source]
    return flat


def _load(source: Any, reading: ReadOptions, scoring: Scoring, apart: str | None) -> list[Results]:
    if isinstance(source, Results):
        return [_on_own_scale(source, scoring)]
    if (path := path_of(source)) is None:
        return [results_from_table(source, reading, scoring, apart)]
    found = recognise(path, bool(reading.get("columns")))
    if reading.get("rows_per_item") and not found.tables:
        found.notices.append(
            Notice(
                "unused-option",
                f"{path}: is not a table, so {option('rows_per_item')} does not apply to it",
            )
        )
    return [
        Results([], found.notices),
        *(_on_own_scale(read_judged_run(run), scoring) for run in found.runs),
        *([results_from_logs(found.logs, scoring)] if found.logs else []),
        *_from_tables(found.tables, reading, scoring, apart),
    ]


def _from_tables(
    tables: list[TableFile], reading: ReadOptions, scoring: Scoring, apart: str | None
) -> list[Results]:
    """A folder of results may also hold the questions, or a list of its files."""
    parts: list[Results] = []
    unscored: dict[TableFile, InputError] = {}
    for table in tables:
        try:
            parts.append(results_from_table(table, reading, scoring, apart))
        except NoResults as error:
            unscored[table] = error
        except NoSuchColumn as error:
            if not tables[1:] or _has_scores(table, reading):
                raise
            unscored[table] = error
    if not unscored:
        return parts
    if not parts:
        raise next(iter(unscored.values()))
    text = f"left out {count(len(unscored), 'file')} with no scores: {some(map(str, unscored), 3)}"
    return [*parts, Results([], [Notice("files-left-out", text)])]


def _has_scores(table: TableFile, reading: ReadOptions) -> bool:
    """Under the usual names, whatever columns the user has named."""
    try:
        find_layout(table, None, Scoring(reading))
    except InputError as error:
        return not isinstance(error, NoResults)
    return True


def _on_own_scale(results: Results, scoring: Scoring) -> Results:
    for system in results.systems:
        scoring.scale_of(system.scale or UNIT)
    return results


def read_scored(
    *sources: Source, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results:
    """On the score that is asked for. A table with none is a mistake, a run only incomplete."""
    results = on_scorer(read_results(*sources, apart=apart, **reading), reading.get("scorer"))
    if any(system.is_scored() for system in results.systems):
        return results
    origins = dict.fromkeys(system.source for system in results.systems if system.source)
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
    results = read_scored(*sources, apart=apart or average, **reading)
    if average is None and apart is None and are_runs_of_several_suites(results):
        average = SUITE
    selected = select(results, Query(average=average))
    hints = [] if average else several_suites(selected)
    return Results(selected.systems, selected.notices + hints)


def with_previous(
    sources: Sequence[Source], baseline: str | None, candidate: str | None
) -> list[Results]:
    """For each system of a run that has changed: an earlier version, and then the system.

    That is its previous version, unless `baseline` names another.
    """
    if len(sources) != 1 or (folder := run_folder(sources[0])) is None:
        raise InputError(f"{option_name('previous')} takes one run's folder")
    today = read_judged_run(folder)
    if candidate is not None:
        today.system(candidate)
    with reading_run(folder) as whole:
        runs = {run.meta("suite")["name"]: run for run in whole.suites()}
        stored = [(suite, one) for suite, run in runs.items() for one in earlier_versions(run)]
        stored = [(suite, one) for suite, one in stored if candidate in (None, one.system)]
        if not stored:
            whose = "no system" if candidate is None else f"no system {candidate!r}"
            raise InputError(f"{folder}: {whose} there has an earlier version")
        stored.sort(key=lambda found: found[1].number)
        wanted = {one.system: one.name for _, one in stored if baseline in (None, one.name)}
        if baseline is not None and not wanted:
            raise unknown("earlier version", baseline, [one.name for _, one in stored])
        now = {(system.name, system.suite): system for system in today.systems}
        pairs: dict[str, Results] = {}
        for suite, version in stored:
            system = now.get((version.system, suite))
            if system and version.name == wanted.get(version.system):
                then = beside_today(read_earlier(runs[suite], version), system)
                pair = pairs.setdefault(version.system, Results([], [*today.notices]))
                pair.systems += [then, system]
    return list(pairs.values())


def one_with_previous(
    sources: Sequence[Source], baseline: str | None, candidate: str | None
) -> Results:
    pair, *others = with_previous(sources, baseline, candidate)
    if others:
        names = some(one.systems[-1].name for one in (pair, *others))
        raise InputError(
            f"several systems have changed ({names}); name one with {option('candidate')}"
        )
    return pair


def load_prior(
    source: Source | None, of: Results, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results | None:
    """Earlier results, whose items and systems go by the same names as those that they inform."""
    if source is None:
        return None
    average = averaged_over(of)
    return select(read_scored(source, apart=apart or average, **reading), Query(average=average))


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
