"""Reads adjudge's own run folders."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct, structs

from adjudge.core.attempts import Attempt
from adjudge.core.errors import InputError, some
from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.notices import Notice, as_notices
from adjudge.core.outcomes import Outcomes
from adjudge.core.results import ItemInfo, ItemText, Results, SystemResults
from adjudge.core.summary import Summary
from adjudge.core.text import count, one_line
from adjudge.core.version_check import VERSIONS, VersionCheck
from adjudge.files.paths import path_from
from adjudge.importers.logs.log import NoResults
from adjudge.store.reader import RunReader, kept_open, readable, reading
from adjudge.store.schema import DATABASE
from adjudge.store.stopping import Stopping, stopping_of

DECLARED = "declared.json"  # The file that marks a gate's folder.
OPEN_ENDED, MISSING_SCORES = "open-ended", "missing-scores"  # Codes of notices.
NOTICES, MAIN_SCORE, JUDGED_SCORES = "notes", "main score", "judged scores"  # Keys of a run's meta.


# Why a program may fail although it is right: the category, a notice's code, and the cause.
_NOT_THE_LOGIC = {
    "blocked": ("blocked-calls", "made a call that the sandbox blocks, such as starting a process"),
    "missing_module": ("missing-modules", "imported a module that is not available here"),
}


class Selection(Struct, frozen=True):
    """The part of a run that one command asked for; the folder may hold more."""

    systems: list[str]
    items: Collection[str]
    trials: int


class ReaderCounts(Struct, frozen=True):
    """How many replies the reader was `asked` about, and how many of their grades it `changed`."""

    asked: int = 0
    changed: int = 0


def reader_counts(*systems: SystemResults) -> ReaderCounts:
    readings = [system.outcomes.column("reading") for system in systems]
    same, changed = (
        sum(int((column == how).sum()) for column in readings)
        for how in ("reader", "changed-by-reader")
    )
    return ReaderCounts(same + changed, changed)


def is_run(path: Path) -> bool:
    return (_folder(path) / DATABASE).is_file()


def run_folder(source: object) -> Path | None:
    """The run that `source`, a path or a summary, stands for, if it stands for one."""
    path = getattr(source, "out", None) if isinstance(source, Summary) else source
    if isinstance(path, str | os.PathLike) and is_run(found := path_from(Path(), os.fspath(path))):
        return _folder(found)
    return None


def read_run(path: Path, selection: Selection | None = None, suite: int | None = None) -> Results:
    """Each system on each suite of the run, or on the `suite` of this number."""
    results = Results([])
    with reading(_folder(path)) as whole:
        runs = [run for run in whole.suites() if suite in (None, run.suite)]
        for run in runs:
            infos, notices = run.item_infos(), stored_notices(run)
            for name in selection.systems if selection else run.systems():
                results.systems.append(system := _read_system(run, name, infos, selection))
                notices += _notices(run, system)
            if len(runs) > 1:
                notices = [notice.about(run.meta("suite")["name"]) for notice in notices]
            results.notices += notices
    return results


def stored_notices(run: RunReader) -> list[Notice]:
    """Format 1 kept them without their codes."""
    return as_notices(msgspec.convert(run.meta(NOTICES) or [], list[Notice | str]), "stored")


def run_attempts(path: Path) -> Iterator[Attempt]:
    with reading(_folder(path)) as run:
        if len(suites := run.suite_numbers()) > 1:
            raise InputError(f"{path}: holds answers to several suites ({some(suites)})")
        yield from run.attempts()


def _folder(path: Path) -> Path:
    return path.parent if path.name == DATABASE else path


def _read_system(
    run: RunReader, name: str, infos: dict[str, ItemInfo], selection: Selection | None
) -> SystemResults:
    suite, method = run.meta("suite") or {}, run.meta("method") or {}
    reader = cache(partial(kept_open, run.folder.resolve(), run.suite))
    system = SystemResults(
        name,
        suite.get("name"),
        str(run.folder),
        text=partial(_read_text, reader, name),
        settings={**run.systems()[name], **method, "suite": suite},
        scorer=run.scorer() or method.get("grader"),
        axis_judges=msgspec.convert(run.meta(JUDGED_SCORES) or {}, dict[str, JudgeStanding]),
    )
    system.judge = system.axis_judges.get(run.meta(MAIN_SCORE))
    check = _version_check(run, name)
    system.outdated = check.outdated
    wanted, found = run.wanted(name), run.outcomes(name)
    if selection:
        found = (
            (item, outcome)
            for item, outcome in found
            if item in selection.items and outcome.trial < selection.trials
        )
    stopping = stopping_of(run, name)
    if stopping and _bears_on(stopping, selection):
        end = stopping.end_of(name)
        system.stopping_order, system.race = stopping.order[:end], stopping.race
        system.largest_cluster = stopping.largest_cluster
        needed = {item: wanted[item] for item in system.stopping_order if item in wanted}
        if end is not None and needed:
            # What was under way when the answer became known is neither needed nor missed.
            wanted = needed
            found = ((item, o) for item, o in found if item in needed or o.score is not None)
    outcomes = Outcomes.collect(found).only(infos)
    system.set_outcomes(outcomes)
    system.axis_judges |= _renamed(system.axis_judges, outcomes.axes)
    # Answers from elsewhere have no plan, which would otherwise show what is not yet graded.
    system.pending = (
        _lacking(outcomes, wanted) if wanted else dict(Counter(run.awaiting_grades(name)))
    )
    system.items = {
        item: info for item, info in infos.items() if item in outcomes or item in system.pending
    }
    crashes = (
        item for item, version, _ in run.earlier_exceptions(name) if version not in check.superseded
    )
    system.earlier_failures = dict(Counter(item for item in crashes if item in system.items))
    if not wanted:
        # A run draws its items at random, but answers from elsewhere may leave out the hard ones.
        system.not_attempted = max(0, suite.get("items", 0) - len(system.items))
    return system


def _bears_on(stopping: Stopping, selection: Selection | None) -> bool:
    """Items that were held out of a race are an ordinary sample."""
    return selection is None or any(item in selection.items for item in stopping.order)


def _renamed(judges: dict[str, JudgeStanding], axes: list[str]) -> dict[str, JudgeStanding]:
    """A judged score is called GRADER.NAME where a function's dict has taken its name."""
    return {
        f"{grader}.{name}": standing
        for grader, standing in judges.items()
        for name in judges
        if f"{grader}.{name}" in axes
    }


def _version_check(run: RunReader, system: str) -> VersionCheck:
    return msgspec.convert((run.meta(VERSIONS) or {}).get(system, {}), VersionCheck)


def _lacking(outcomes: Outcomes, wanted: dict[str, int]) -> dict[str, int]:
    trials = np.array(list(wanted.values()))
    rows, item = outcomes.rows_of(list(wanted))
    made = np.bincount(item[outcomes.column("trial")[rows] < trials[item]], minlength=len(wanted))
    return {item: left for item, left in zip(wanted, (trials - made).tolist(), strict=True) if left}


def _read_text(reader: Callable[[], RunReader], system: str, item_id: str) -> ItemText | None:
    run = reader()
    with readable(run.folder):
        if (item := run.item(item_id)) is None:
            return None
        attempts = [
            structs.replace(attempt, note=(grade and grade.note) or attempt.note)
            for attempt, grade in run.trials(system, item_id)
        ]
    return ItemText(item, attempts)


def _notices(run: RunReader, system: SystemResults) -> Iterator[Notice]:
    name = system.name
    if system.open_ended:
        items = count(len(system.open_ended), "open-ended item")
        yield Notice(
            OPEN_ENDED,
            f"{name}: {items} lie outside its score; rate the answers with `adjudge judge`",
        )
    if system.status_counts()["error"] and (cause := run.commonest_failure(name)):
        yield Notice("failure-cause", f"{name}: the commonest cause of failed attempts is: {cause}")
    yield from _version_check(run, name).notices(name)
    race = system.race and stopping_of(run, name)
    if race and (outside := race.outside(system.outcomes.ids)):
        yield Notice(
            "outside-race",
            f"{name}: {count(len(outside), 'item')} that it answered outside the race are left "
            "out; for their score, repeat the command that asked them, which reuses the replies",
        )
    if system.earlier_failures:
        times, last = sum(system.earlier_failures.values()), run.earlier_exceptions(name)[-1][2]
        crashed = f"it raised {count(times, 'exception')} in earlier tries, which were asked again"
        yield Notice("earlier-failures", f"{name}: {crashed} (the last: {last})")
    yield from _judge_notices(system)
    for category, (code, cause) in _NOT_THE_LOGIC.items():
        if programs := int(system.outcomes.has_category(category).sum()):
            yield Notice(code, f"{name}: {count(programs, 'program')} {cause}, and scored 0")
    partial_grades, note = run.partial_grades(name)
    if partial_grades:
        lacking = f"{count(partial_grades, 'attempt')} lack a score, since a grader failed"
        yield Notice(MISSING_SCORES, f"{name}: {lacking} ({one_line(note or '', 200)})")
    if (read := reader_counts(system)).asked:
        asked, changed = count(read.asked, "reply", "replies"), count(read.changed, "grade")
        yield Notice("reader", f"{name}: the reader was asked about {asked}, and changed {changed}")
    repeated, identical = run.repeated_items(name)
    if repeated and repeated == identical:
        temperature = system.settings.get("temperature")
        why = f"; at temperature {temperature:g} they should differ" if temperature else ""
        yield Notice(
            "identical-trials",
            f"{name}: the trials of every item came back identical, so they add nothing{why}",
        )
    if len(backends := run.served_by(name)) > 1:
        yield Notice(
            "mixed-backends",
            f"{name}: its replies came from more than one model or provider: {some(backends)}",
        )


def _judge_notices(system: SystemResults) -> Iterator[Notice]:
    """One for each judge, however many scores it gave."""
    scores: dict[Notice, list[str]] = {}
    for score, standing in system.axis_judges.items():
        scores.setdefault(standing.notice(), []).append(score)
    main = system.judge and system.judge.notice()
    for notice, names in scores.items():
        yield notice if notice == main else notice.about(some(names))


def is_gate_folder(folder: Path) -> bool:
    return (folder / DECLARED).is_file()


def refuse_gate_folder(folder: Path) -> None:
    """Its suites measure different things, so none can be taken for the whole."""
    if is_gate_folder(folder):
        runs = sorted(filter(is_run, folder.glob("*/")))
        one = f"give one of its runs ({some(runs, 3)}) or " if runs else ""
        report = f"adjudge report {folder} --to report.html"
        raise NoResults(f"{folder}: holds a gate's decision; {one}use `{report}`")
