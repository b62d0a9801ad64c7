"""Executes prepared suites into a run folder: asks for what is missing, and grades it."""

import subprocess
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adjudge.core.attempts import Attempt, AttemptCounts, StopRule
from adjudge.core.concurrency import together
from adjudge.core.dask import dask_client
from adjudge.core.errors import Incomplete, InputError, naming
from adjudge.core.invocation import COMMAND_LINE
from adjudge.core.notices import Notice, as_notices
from adjudge.core.process import users_directory
from adjudge.core.progress import progress
from adjudge.core.secrets import note_environment
from adjudge.core.text import count
from adjudge.evaluation.asking import Asking
from adjudge.evaluation.prepare import Evaluation
from adjudge.graders.grader import Grader
from adjudge.importers.runs import JUDGED_SCORES, MAIN_SCORE
from adjudge.runner.budget import Budget
from adjudge.runner.dask_executor import DaskExecutor, DaskGrader
from adjudge.runner.executor import Executor, LocalExecutor
from adjudge.runner.grader_calls import GraderCalls
from adjudge.runner.grading import opened
from adjudge.runner.regrading import grade_stored, take_answers
from adjudge.runner.resuming import record_method
from adjudge.store.reader import reading
from adjudge.store.schema import DATABASE, JUDGING
from adjudge.store.writer import RunWriter, writing
from adjudge.suites.checking import check_gradable

# Answers that exist already: attempts, or the folder of a run.
GivenAnswers = Iterable[Attempt] | Path


@dataclass(frozen=True)
class Execution:
    """What one invocation did on the `suite` of this number. `halt` says why it stopped short."""

    suite: int
    attempts: AttemptCounts
    notices: list[Notice]
    halt: Incomplete | None = None
    oldest_reused: str | None = None


@dataclass
class _OpenSuite:
    """A suite whose systems and graders are connected, with its part of the folder."""

    evaluation: Evaluation
    executor: Executor
    grader: Grader
    run: RunWriter
    budget: Budget
    grader_calls: list[GraderCalls] = field(default_factory=list)

    def let_graders_ask(self) -> None:
        grading, concurrency = self.evaluation.grading, self.evaluation.options["concurrency"]
        calls = {p: GraderCalls(p, self.run, self.budget, concurrency) for p in grading.providers}
        for grader, provider in grading.asking:
            grader.ask = calls[provider].ask
        self.grader_calls = list(calls.values())

    def notices(self, own: list[Notice], halt: Incomplete | None) -> list[Notice]:
        return [
            *([Notice("stopped", f"stopped: {halt}")] if halt else []),
            *as_notices(self.evaluation.suite.warnings, "suite"),
            *as_notices(self.grader.warnings, "grader"),
            *own,
            *self.executor.notices,
            *(one for provider in self.evaluation.grading.providers for one in provider.notices),
        ]


async def execute(
    evaluations: Sequence[Evaluation],
    folder: Path,
    *,
    stop_rule: StopRule | None = None,
    meta: Mapping[str, object] | None = None,
) -> list[Execution]:
    """Every suite is checked against the folder before any is asked. `meta` is stored with each."""
    if len(evaluations) > 1:
        _refuse_verdicts("to which no suite can be added", folder)
    async with _opened(evaluations, folder, is_judging=JUDGING in (meta or {})) as suites:
        askings = []
        for one in suites:
            with naming(one.evaluation.suite.name if len(suites) > 1 else None):
                workers = one.executor, one.grader
                askings.append(
                    Asking(one.evaluation, one.run, workers, one.budget, stop_rule, meta or {})
                )
        _begin(suites)
        with users_directory():
            await _work_through(askings)
        for asking in askings:
            asking.check_versions()
        attempts = sum((asking.attempts for asking in askings), AttemptCounts())
        halt = _end(suites, attempts, [asking.pipeline.halt for asking in askings])
    return [
        Execution(one.run.suite, a.attempts, one.notices(a.notices, halt), halt, a.oldest_reused)
        for one, a in zip(suites, askings, strict=True)
    ]


async def execute_grading(evaluation: Evaluation, folder: Path, answers: GivenAnswers) -> Execution:
    """Grades answers that exist, and asks no system."""
    _refuse_verdicts("which are not graded", answers, folder)
    async with _opened([evaluation], folder) as (one,):
        suite, run = evaluation.suite, one.run
        items = take_answers(run, suite, answers)
        check_gradable(suite, one.grader, items)
        run.put_items(items, {})
        described = run.meta("suite")
        notices = record_method(run, suite, one.grader)
        if described and "seed" in run.meta("method"):
            # The prompts that were really sent stay on record, so that the run can resume.
            run.set_meta("suite", described)
        _begin([one])
        with users_directory():
            await grade_stored(run, items, one.grader, suite.name)
        attempts, oldest = AttemptCounts(reused=run.replies()), run.oldest_reply(run.systems())
        halt = _end([one], attempts, [])
    return Execution(run.suite, attempts, one.notices(notices, halt), halt, oldest)


@asynccontextmanager
async def _opened(
    evaluations: Sequence[Evaluation], folder: Path, is_judging: bool = False
) -> AsyncIterator[list[_OpenSuite]]:
    """The suites share the options of the command, and so one cluster and one budget."""
    options = evaluations[0].options
    async with AsyncExitStack() as stack:
        cluster = stack.enter_context(dask_client(options["dask"]))
        workers = [_workers(evaluation, cluster) for evaluation in evaluations]
        for evaluation, (executor, grader) in zip(evaluations, workers, strict=True):
            await stack.enter_async_context(opened(grader))
            await stack.enter_async_context(executor.opened())
            for provider in evaluation.grading.providers:
                await provider.open()
                stack.push_async_callback(provider.close)
        whole = stack.enter_context(writing(folder))
        budget = Budget(options["budget"], whole.spent())
        # Verdicts have a folder to themselves.
        runs = [whole] if is_judging else whole.for_suites([e.suite.name for e in evaluations])
        suites = [
            _OpenSuite(evaluation, *pair, run, budget)
            for evaluation, pair, run in zip(evaluations, workers, runs, strict=True)
        ]
        for one in suites:
            one.let_graders_ask()
        yield suites


def _workers(evaluation: Evaluation, cluster: Any) -> tuple[Executor, Grader]:
    """Who makes the attempts, and who grades them."""
    options = evaluation.options
    parts = evaluation.systems, evaluation.helpers, options["seed"], options["concurrency"]
    if options["batch"]:
        from adjudge.runner.batches import BatchExecutor  # It loads the HTTP client.

        return BatchExecutor(*parts), evaluation.grader
    if cluster is None:
        return LocalExecutor(*parts), evaluation.grader
    if evaluation.grading.asking:  # Its calls are stored as they are made, which only works here.
        return DaskExecutor(cluster, *parts), evaluation.grader
    return DaskExecutor(cluster, *parts), DaskGrader(cluster, evaluation.grader)


async def _work_through(askings: list[Asking]) -> None:
    """One suite after another, so that they share the concurrency; batches go out together."""
    first, current = askings[0], askings[0]
    is_several = len(askings) > 1

    def detail() -> str:
        failed, spent = sum(one.pipeline.failed for one in askings), first.pipeline.budget.spent
        parts = [
            current.evaluation.suite.name if is_several else "",
            f"{failed:,} failed" if failed else "",
            f"${spent:,.2f}" if spent else "",
            current.pipeline.scheduler.who_is_left(),
        ]
        return "  ".join(filter(None, parts))

    label = count(len(askings), "suite") if is_several else first.evaluation.suite.name
    with progress(label, sum(one.pipeline.scheduler.total for one in askings), detail) as advance:
        if first.evaluation.options["batch"] and is_several:
            await together(asking.work(advance) for asking in askings)
            return
        halt = None
        for current in askings:
            # After a halt, a suite still grades and counts the replies that it has.
            current.pipeline.halt = halt
            await current.work(advance)
            halt = current.pipeline.halt


def _begin(suites: Sequence[_OpenSuite]) -> None:
    """The first commit: until here, bad input leaves the folder as it was."""
    note_environment()
    for one in suites:
        one.run.set_meta(JUDGED_SCORES, one.evaluation.grading.judges)
        one.run.set_meta(MAIN_SCORE, one.evaluation.grader.scorers[0].name)
    suites[0].run.begin_invocation(COMMAND_LINE.get(), _git_commit())
    suites[0].run.commit()


def _end(
    suites: Sequence[_OpenSuite],
    attempts: AttemptCounts,
    halts: list[InputError | Incomplete | None],
) -> Incomplete | None:
    """Returns why the command stopped short, if it did, or raises it if that was bad input."""
    halts = [*halts, *(calls.halt for one in suites for calls in one.grader_calls)]
    halt = next(filter(None, halts), None)
    suites[0].run.end_invocation(attempts, str(halt) if halt else None)
    suites[0].run.commit()
    if isinstance(halt, InputError):
        raise halt
    return halt


def _git_commit() -> str | None:
    try:
        git = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return git.stdout.decode().strip() if git.returncode == 0 else None


def _refuse_verdicts(why: str, *places: object) -> None:
    for place in places:
        if isinstance(place, Path) and (place / DATABASE).exists():
            with reading(place) as stored:
                if stored.meta(JUDGING):
                    raise InputError(f"{place} holds a judge's verdicts, {why}")
