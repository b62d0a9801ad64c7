"""A judged run's verdicts as the results of its contestants."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from msgspec import structs

from adjudge.core.attempts import Attempt
from adjudge.core.invocation import option
from adjudge.core.items import Item
from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.messages import Document
from adjudge.core.notices import Notice
from adjudge.core.outcomes import Outcome, Outcomes
from adjudge.core.results import ItemText, Results, SystemResults
from adjudge.core.text import count
from adjudge.judging.calls import JudgeCall, Judging, call_of, case_grades, largest_unit
from adjudge.judging.cases import CONTEXT
from adjudge.judging.checklists import CHECKLIST
from adjudge.judging.judged_calls import JudgedCalls, reasons_for
from adjudge.judging.prompts import answer_text, request_text
from adjudge.judging.rubrics import VETOED
from adjudge.store.reader import RunReader, kept_open, readable

MEANING_NOTICE = "judged-mean"


def results_of(run: JudgedCalls, standing: JudgeStanding) -> Results:
    systems = {name: _system(run, name, standing) for name in run.judging.contestants}
    made: dict[str, list[tuple[str, Outcome]]] = {name: [] for name in systems}
    needed = set(run.stopping.order if run.stopping and run.stopping.decided else run.calls)
    for ids in run.cases.values():
        call = run.calls[ids[0]]
        if ids[0] not in needed:
            continue
        for name in call.systems:
            systems[name].items[call.prompt] = run.prompts[call.prompt]
        if any(i not in outcomes for i in ids for outcomes in run.outcomes.values()):
            for pending in (systems[name].pending for name in call.systems):
                pending[call.prompt] = pending.get(call.prompt, 0) + 1
            continue
        marked = [(run.calls[i], {j: o[i] for j, o in run.outcomes.items()}) for i in ids]
        for name, g in case_grades(run.judging, marked).items():
            outcome = Outcome(call.trial, g.score, g.status, None, g.category, g.axes)
            made[name].append((call.prompt, outcome))
    for name, outcomes in made.items():
        systems[name].outcomes = Outcomes.collect(outcomes)
    every = list(systems.values())
    return Results(every, [standing.notice(), *run.notices, *_notices(run, every)])


def _system(run: JudgedCalls, name: str, standing: JudgeStanding) -> SystemResults:
    judging = run.judging
    if (won := standing.corrected) and name == next(iter(judging.contestants)):
        lost = structs.replace(won, value=1 - won.value, low=1 - won.high, high=1 - won.low)
        standing = structs.replace(standing, corrected=lost)
    calls: dict[str, list[str]] = {}
    for call_id, call in run.calls.items():
        if name in call.systems:
            calls.setdefault(call.prompt, []).append(call_id)
    reader = cache(partial(kept_open, run.folder.resolve()))
    system = SystemResults(
        name,
        run.suite["name"],
        str(run.folder),
        text=partial(_read_text, reader, judging.judges, calls, name),
        settings={"model": judging.contestants[name]},
        judge=standing,
    )
    if judging.rubric:
        system.scale = judging.rubric.shown_scale
    if run.stopping:
        system.stopping_order = run.drawn_prompts()
        system.largest_cluster = largest_unit(run.calls.values())
    return system


def _notices(run: JudgedCalls, systems: list[SystemResults]) -> Iterator[Notice]:
    if meaning := _meaning(run.judging):
        yield Notice(MEANING_NOTICE, meaning)
    for system in systems:
        if vetoed := sum(o.category == VETOED for o in system.every_outcome()):
            text = f"{count(vetoed, 'answer')} vetoed, and given the lowest score"
            yield Notice("vetoed", text).about(system.name)
    if any(system.status_counts()["error"] for system in systems):
        for judge, cause in run.failures.items():
            text = f"the commonest cause of failed verdicts is: {cause}"
            yield Notice("failure-cause", text).about(judge)


def _meaning(judging: Judging) -> str | None:
    """What the mean is of, where a reader could mistake it."""
    if (rubric := judging.rubric) is None:
        baseline, candidate = judging.contestants
        return f"each mean is a win rate, of {baseline} and {candidate} against each other"
    if len(rubric.axes) == 1 or rubric.is_blended:
        return None
    return (
        f"the mean is of {next(iter(rubric.axes))} alone, since the rubric has no weights; pick "
        f"another axis with {option('scorer')}"
    )


def _read_text(
    reader: Callable[[], RunReader],
    judges: list[str],
    calls: dict[str, list[str]],
    system: str,
    prompt: str,
) -> ItemText | None:
    """The system's answers, each with the judges' reasons as its note."""
    run, text, trials = reader(), None, dict[int, Attempt]()
    with readable(run.folder):
        for item in filter(None, map(run.item, calls.get(prompt, ()))):
            call = call_of(item)
            text = ItemText(_as_asked(item, call))
            answer = answer_text(call.answers[call.systems.index(system)]) if call.answers else ""
            own = call.values[call.systems.index(system)] if call.values else {}
            context = (Document(own[CONTEXT]),) if own.get(CONTEXT) else ()
            attempt = Attempt(system, prompt, call.trial, answer, context=context)
            trial = trials.setdefault(call.trial, attempt)
            note = "\n\n".join(filter(None, [trial.note, *reasons_for(run, judges, item)]))
            trials[call.trial] = structs.replace(trial, note=note)
    return text and structs.replace(text, attempts=list(trials.values()))


def _as_asked(item: Item, call: JudgeCall) -> Item:
    extra = {CHECKLIST: call.checklist} if call.checklist else {}
    if not call.messages:
        return Item(call.prompt, request_text(item, call), item.target, extra=extra)
    *history, last = call.messages
    return Item(call.prompt, last.content, item.target, extra=extra, history=tuple(history))
