"""Runs a planned suite, and then its judges, for the evidence that its gates need."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from adjudge.analysis.early_stopping import early_stop
from adjudge.analysis.pairing import UNPAIRED_ITEMS
from adjudge.core.attempts import StopRule
from adjudge.core.errors import Incomplete
from adjudge.core.notices import Notice
from adjudge.core.outcomes import Outcomes
from adjudge.core.results import Results, SystemResults
from adjudge.evaluation.evaluate import evaluate
from adjudge.evaluation.judges import Judges, judge_answers
from adjudge.gates.baselines.grading import GradedBaseline, grade_baseline
from adjudge.gates.early_stopping import until_gates_decide
from adjudge.gates.evidence import Evidence, SuiteEvidence, evidence_of
from adjudge.gates.origins import Origin, beside
from adjudge.gates.plan import Gate
from adjudge.gates.planned_suite import PlannedSuite
from adjudge.importers.runs import OPEN_ENDED
from adjudge.judging.answers import AnswersToJudge, load_answers_to_judge


async def run_suite(planned: PlannedSuite, out: Path, deciding: list[Gate] | None) -> SuiteEvidence:
    """It stops as soon as the `deciding` gates are decided, if any are given."""
    stored, systems = None, planned.blank_systems()
    if planned.baseline:
        folder = out / planned.baseline_name
        stored = await grade_baseline(planned.baseline, planned.evaluation, folder)
    if planned.judges:
        answers = await _ask(planned, out, None, stored)
        rule = until_gates_decide(deciding, systems) if deciding else None
        return await _judge(planned, planned.judges, answers, out, rule)
    baseline = replace(stored.system, pass_mark=systems.pop(0).pass_mark) if stored else None
    rule = until_gates_decide(deciding, systems, baseline) if deciding else None
    return await _ask(planned, out, rule, stored)


async def _ask(
    planned: PlannedSuite, out: Path, rule: StopRule | None, stored: GradedBaseline | None
) -> SuiteEvidence:
    folder, evaluation = out / planned.answers_name, planned.evaluation
    evaluated = await evaluate(evaluation, folder, stop_rule=rule)
    summary, mark = evaluated.summary, None if planned.judges else planned.spec.pass_mark
    origin = Origin(
        paths=[folder.name],
        systems=list(evaluation.systems),
        items=[item.id for item in planned.items],
        trials=planned.trials,
        pass_mark=mark,
        baseline=planned.baseline_name if stored else None,
    )
    systems, notices, usage = evaluated.results.systems, summary.notices, summary.usage
    stop = early_stop(Results(systems), len(planned.items), planned.trials)
    if stored:
        systems = [beside(stored.system, systems[0]), *systems]
        notices, usage = [*stored.notices, *notices], [*usage, *stored.usage]
    systems = [replace(system, pass_mark=mark) for system in systems]
    idle = {UNPAIRED_ITEMS}  # A gate counts them as missing.
    if planned.judges:
        systems = list(map(_answered, systems))
        idle.add(OPEN_ENDED)
    return SuiteEvidence(
        origin,
        Results(systems, [notice for notice in notices if notice.code not in idle]),
        _evidence(planned, systems, stored.gaps if stored else {}),
        folder,
        usage,
        stop,
        summary.attempts,
        summary.oldest_reused,
        stored_baseline=stored.use if stored else None,
    )


def _evidence(
    planned: PlannedSuite, systems: list[SystemResults], not_stored: Mapping[str, int]
) -> Evidence:
    evidence = evidence_of(systems)
    undrawn = max(0, len(planned.items) - len(evidence.items))
    return replace(evidence, undrawn=undrawn, not_stored=not_stored)


def _answered(system: SystemResults) -> SystemResults:
    """`system` with a score of 1 for each reply that awaits a judge, so that its usage counts."""
    waiting = system.open_ended.with_columns(score=np.ones(system.open_ended.rows))
    rows = (
        (item, one) for part in (system.outcomes, waiting) for item in part for one in part[item]
    )
    return replace(system, outcomes=Outcomes.collect(rows))


async def _judge(
    planned: PlannedSuite, judges: Judges, answers: SuiteEvidence, out: Path, rule: StopRule | None
) -> SuiteEvidence:
    # Judging only the answers that did arrive would leave the others out unseen.
    if answers.unscored() or any(system.outdated for system in answers.results.systems):
        cause = Notice("incomplete", "nothing is judged until every answer is there")
        return _unjudged(planned, answers, cause)
    folder, names = out / planned.folder_name, planned.contestants
    loaded = _answers_to_judge(planned, out)
    try:
        judgement = await judge_answers(_with_budget_left(judges, answers), loaded, folder, rule)
    except Incomplete as halt:
        return _unjudged(planned, answers, Notice("stopped", f"stopped: {halt}"))
    origin = Origin(paths=[folder.name], systems=names, pass_mark=planned.spec.pass_mark)
    # How the systems fared is known from their own run.
    systems = [
        replace(judged, earlier_failures=own.earlier_failures)
        for judged, own in zip(origin.read(out).systems, answers.results.systems, strict=True)
    ]
    evidence = _evidence(planned, systems, answers.evidence.not_stored)
    return SuiteEvidence(
        origin,
        Results(systems, [*answers.results.notices, *judgement.notices]),
        replace(evidence, judged=systems[-1].judge, answered=answers.results.systems[0]),
        folder,
        [*answers.usage, *judgement.usage],
        judgement.early_stop,
        answers.attempts + judgement.attempts,
        answers.oldest_reused,
        answers,
        answers.stored_baseline,
    )


def _answers_to_judge(planned: PlannedSuite, out: Path) -> AnswersToJudge:
    """The folder of answers may also hold other systems, and one of a stored baseline's name."""
    stored = [out / planned.baseline_name] if planned.baseline else []
    loaded = load_answers_to_judge([*stored, out / planned.answers_name])
    by_name = {system.name: system for system in loaded.systems}
    if planned.baseline:
        by_name[planned.baseline.name] = loaded.systems[0]
    loaded.systems = [replace(by_name[name], name=name) for name in planned.contestants]
    return loaded


def _with_budget_left(judges: Judges, answers: SuiteEvidence) -> Judges:
    if (budget := judges.options["budget"]) is None:
        return judges
    spent = sum(used.cost or 0.0 for used in answers.usage)
    if spent >= budget:
        raise Incomplete(f"the answers used up the budget of ${budget:g}")
    return replace(judges, options=judges.options | {"budget": budget - spent})


def _unjudged(planned: PlannedSuite, answers: SuiteEvidence, cause: Notice) -> SuiteEvidence:
    systems = planned.blank_systems()
    for system in systems:
        system.pending = dict.fromkeys(system.items, planned.trials)
    results = Results(systems, [*answers.results.notices, cause])
    return SuiteEvidence(
        None,
        results,
        evidence_of(systems),
        usage=answers.usage,
        attempts=answers.attempts,
        answers=answers,
        stored_baseline=answers.stored_baseline,
    )
