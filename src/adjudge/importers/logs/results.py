"""Turns other tools' logs into results."""

from collections.abc import Sequence

from adjudge.core.errors import InputError, some
from adjudge.core.invocation import option
from adjudge.core.items import Item, question_hash
from adjudge.core.notices import Notice
from adjudge.core.outcomes import Outcome, Outcomes
from adjudge.core.results import ItemInfo, ItemText, Results, Scale, SystemResults, as_class
from adjudge.core.suite_parts import join_suites
from adjudge.importers.logs.log import UNIT, Log, NoResults, Sample
from adjudge.importers.scoring import Scoring, unit_score

_NOTHING_EXTRACTED = "[invalid]"  # lm-eval's mark.


def results_from_logs(logs: Sequence[Log], scoring: Scoring) -> Results:
    results = Results([])
    runs: dict[object, list[SystemResults]] = {}
    unscored = []
    scorers_of: dict[object, list[list[str]]] = {}
    for log in logs:
        scorers_of.setdefault(log.whole, []).append(log.scorers)
    for log in logs:
        run = log.whole
        try:
            system = _system(log, scoring, _scorer(log, scoring, scorers_of[run]))
        except NoResults as error:
            unscored.append(error)
        else:
            runs.setdefault(run, []).append(system)
            if log.run and scorers_of[run][1:]:
                system.source = log.run
            results.notices += log.notices
            if system.scorer in log.model_graded:
                text = (
                    f"{log.path}: a model gave these scores, and it was never checked "
                    "against people; in a plan, mark them `judged = true`"
                )
                results.notices.append(Notice("model-graded", text))
            if log.judged:
                system.judge = log.judged
                results.notices.append(log.judged.notice())
    if not runs:
        raise unscored[0]
    results.notices += [Notice("files-left-out", f"left out {error}") for error in unscored]
    for tasks in runs.values():
        results.systems.append(join_suites(tasks, "task", True) if tasks[1:] else tasks[0])
        if tasks[1:]:
            results.notices += _mixed_scorers(tasks)
            text = (
                f"{tasks[0].name}: the items of {len(tasks)} tasks are scored together "
                f"({some((task.suite for task in tasks), 3)}); see each with "
                f"{option('by', 'task')}, or weigh them alike with {option('average', 'suite')}"
            )
            results.notices.append(Notice("pooled-suites", text))
    return results


def _mixed_scorers(tasks: list[SystemResults]) -> list[Notice]:
    by_scorer: dict[str, list[str | None]] = {}
    for task in tasks:
        if task.scorer:
            by_scorer.setdefault(task.scorer, []).append(task.suite)
    if len(by_scorer) < 2:
        return []
    each = "; ".join(f"{scorer!r} for {some(suites, 2)}" for scorer, suites in by_scorer.items())
    return [Notice("mixed-scorers", f"{tasks[0].name}: its tasks have different metrics: {each}")]


def _scorer(log: Log, scoring: Scoring, of_each_task: list[list[str]]) -> str:
    """One task of a run that lacks the chosen scorer, or any usable one, does not stop the rest."""
    scorers = log.scorers
    if not scorers:
        if all(entry.status == "error" for entry in log.entries):
            return ""
        answered = any(entry.response for entry in log.entries)
        hint = "; its answers can be graded with: adjudge grade SUITE FILE" if answered else ""
        raise NoResults(f"{log.path}: has no scores for single items{hint}")
    if len(of_each_task) == 1:
        return scoring.choose(log.path, scorers)
    if any(scoring.scorer in (name, *name.split(",")) for name in scorers):
        return scoring.choose(log.system, scorers)
    usable = [name for name in scorers if _fits(log, name, scoring.scale_of(log.scale))]
    if not usable:
        raise NoResults(
            f"{log.path}: its {scorers[0]!r} is outside the range of scores; read it alone, with "
            f"{option('scale', 'LOW:HIGH')}"
        )
    others = (name for task in of_each_task for name in task)
    if any(scoring.scorer in (name, *name.split(",")) for name in others):
        return usable[0]
    return scoring.choose(log.system, usable)


def _fits(log: Log, scorer: str, scale: Scale | None) -> bool:
    try:
        for entry in log.entries:
            unit_score(entry.scores.get(scorer), scale)
    except ValueError:
        return False
    return True


def _system(log: Log, scoring: Scoring, scorer: str) -> SystemResults:
    scale = scoring.scale_of(log.scale)
    texts: dict[str, ItemText] = {}
    system = SystemResults(
        log.system,
        log.suite,
        str(log.path),
        text=texts.get,
        scorer=scorer,
        pending=log.pending,
        not_attempted=log.not_attempted,
        scale=None if scale == UNIT else scale,
        totals_only=log.totals,
        settings=log.settings | ({"scorer": scorer} if scorer else {}),
    )
    seen = set()
    by_item: dict[str, list[Outcome]] = {}
    for entry in log.entries:
        outcomes = by_item.setdefault(entry.item, [])
        trial = len(outcomes) if entry.trial is None else entry.trial
        if (entry.item, trial) in seen:
            raise InputError(f"{log.path}: has trial {trial} of item {entry.item!r} twice")
        seen.add((entry.item, trial))
        outcomes.append(_outcome(log, entry, trial, scorer, scale))
        text = texts.setdefault(entry.item, ItemText(Item(entry.item, "")))
        # A trial that failed early may not say what it was asked.
        if not text.item.input:
            text.item = Item(
                entry.item, entry.question or "", entry.target, entry.choices, history=entry.history
            )
            asked = question_hash(entry.question) if entry.question else None
            system.items[entry.item] = ItemInfo(
                entry.cluster, entry.tags, entry.content_hash, asked, as_class(entry.target)
            )
        text.attempts.append(entry.as_attempt(log.system, entry.item, trial))
    system.outcomes = Outcomes.of(by_item)
    system.items |= {item: ItemInfo() for item in log.pending if item not in system.items}
    return system


def _outcome(log: Log, entry: Sample, trial: int, scorer: str, scale: Scale | None) -> Outcome:
    try:
        score = unit_score(entry.scores.get(scorer), scale)
    except ValueError as error:
        raise InputError(f"{log.path}, item {entry.item!r}: {scorer!r} {error}") from None
    answer = entry.extracted.get(scorer)
    blank = entry.response == ""
    if answer == _NOTHING_EXTRACTED:
        answer, blank = None, True
    # The tool's own score stands, so only an attempt that earned nothing gets a reason for it.
    status = entry.status
    if score is None:
        status = "error"
    elif score > 0 or status == "error":
        status = "ok"
    elif status == "ok" and blank and not entry.transcript:
        status = "no_answer"
    return Outcome(
        trial,
        score,
        status,
        answer,
        entry.category,
        input_tokens=entry.usage.input_tokens,
        output_tokens=entry.usage.output_tokens,
        cost=entry.usage.cost,
        seconds=entry.seconds,
    )
