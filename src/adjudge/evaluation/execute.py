"""Executes a prepared run into its folder: asks for what is missing, and grades it."""

import subprocess
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from adjudge.core.attempts import Attempt, AttemptCounts, StopRule
from adjudge.core.dask import dask_client
from adjudge.core.errors import Incomplete, InputError
from adjudge.core.invocation import COMMAND_LINE, option
from adjudge.core.items import content_hash
from adjudge.core.notices import Notice, as_notices
from adjudge.core.process import users_directory
from adjudge.core.secrets import note_environment
from adjudge.core.text import count
from adjudge.evaluation.options import RunOptions
from adjudge.evaluation.prepare import Evaluation
from adjudge.graders.grader import Grader
from adjudge.importers.runs import JUDGED_SCORES, MAIN_SCORE
from adjudge.providers.provider import Provider
from adjudge.runner.budget import Budget
from adjudge.runner.dask_executor import DaskExecutor, DaskGrader
from adjudge.runner.early_stopping import EarlyStopper, clear_stopping, reopen_stopping
from adjudge.runner.executor import Executor, LocalExecutor
from adjudge.runner.grader_calls import GraderCalls
from adjudge.runner.grading import opened
from adjudge.runner.pipeline import Pipeline
from adjudge.runner.regrading import grade_stored, take_answers
from adjudge.runner.resuming import (
    Wanted,
    check_same_items,
    continue_run,
    record_method,
    refuse_outdated,
    set_aside_outdated,
)
from adjudge.runner.scheduler import Scheduler
from adjudge.runner.versions import Versions
from adjudge.store.batches import uncollected_batches
from adjudge.store.reader import reading
from adjudge.store.schema import DATABASE, JUDGING, LABELS
from adjudge.store.stopping import STOPPING
from adjudge.store.writer import RunWriter, writing
from adjudge.suites.checking import check_gradable

if TYPE_CHECKING:
    from adjudge.runner.batches import BatchExecutor

# Answers that exist already: attempts, or the folder of a run.
GivenAnswers = Iterable[Attempt] | Path


@dataclass(frozen=True)
class Execution:
    """What one invocation did. `halt` says why it stopped short, if it did."""

    attempts: AttemptCounts
    notices: list[Notice]
    halt: Incomplete | None = None
    oldest_reused: str | None = None


async def execute(
    evaluation: Evaluation,
    folder: Path,
    *,
    answers: GivenAnswers | None = None,
    stop_rule: StopRule | None = None,
    meta: Mapping[str, object] | None = None,
) -> Execution:
    """Given `answers`, it grades those and asks nobody. `meta` is stored with the run."""
    options, grading = evaluation.options, evaluation.grading
    if answers is not None:
        _refuse_verdicts(answers, folder)
    with dask_client(options["dask"]) as cluster:
        executor, grader = _workers(evaluation, cluster)
        async with opened(grader), executor.opened(), _connected(grading.providers):
            with writing(folder) as run:
                budget = Budget(options["budget"], run.spent())
                asked = _let_graders_ask(evaluation, run, budget)
                if answers is None:
                    done = await _ask(
                        evaluation, run, executor, grader, budget, stop_rule, meta or {}
                    )
                else:
                    done = await _grade(evaluation, run, grader, answers)
                halt = done.halt or next((calls.halt for calls in asked if calls.halt), None)
                run.end_invocation(done.attempts, str(halt) if halt else None)
                run.commit()
                if isinstance(halt, InputError):
                    raise halt
    done = replace(done, halt=halt)
    notices = [
        *([Notice("stopped", f"stopped: {done.halt}")] if done.halt else []),
        *as_notices(evaluation.suite.warnings, "suite"),
        *as_notices(grader.warnings, "grader"),
        *done.notices,
        *executor.notices,
        *(notice for provider in grading.providers for notice in provider.notices),
    ]
    return replace(done, notices=notices)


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


@asynccontextmanager
async def _connected(providers: Sequence[Provider]) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        for provider in providers:
            await provider.open()
            stack.push_async_callback(provider.close)
        yield


def _let_graders_ask(evaluation: Evaluation, run: RunWriter, budget: Budget) -> list[GraderCalls]:
    grading, concurrency = evaluation.grading, evaluation.options["concurrency"]
    calls = {one: GraderCalls(one, run, budget, concurrency) for one in grading.providers}
    for grader, provider in grading.asking:
        grader.ask = calls[provider].ask
    return list(calls.values())


async def _ask(
    evaluation: Evaluation,
    run: RunWriter,
    executor: Executor,
    grader: Grader,
    budget: Budget,
    stop_rule: StopRule | None,
    meta: Mapping[str, object],
) -> Execution:
    suite, options = evaluation.suite, evaluation.options
    items, names, trials = evaluation.items, list(evaluation.systems), options["trials"]
    prompts, own_prompts = evaluation.prompts, evaluation.own_prompts
    versions = Versions(run, evaluation.systems)
    wanted = Wanted(suite, grader, options["seed"], versions, prompts, own_prompts)
    notices = _resume(run, wanted, options, is_judging=JUDGING in meta)
    run.put_items((item for item in suite.items if item.id in prompts), prompts)
    for name in names:
        run.want(name, prompts, trials)
    prices = {name: system.provider.prices() for name, system in evaluation.systems.items()}
    run.set_meta("prices", (run.meta("prices") or {}) | prices)
    for key, value in meta.items():
        run.set_meta(key, value)
    ahead = 2 * options["concurrency"]
    stopper = EarlyStopper(stop_rule, items, names, trials, ahead) if stop_rule else None
    scheduler = Scheduler(run, grader, items, names, trials, stopper)
    pipeline = Pipeline(
        run,
        executor,
        grader,
        scheduler,
        budget,
        versions,
        options["grace"],
        prompt_hashes={name: own_prompts.get(name, prompts) for name in names},
    )
    if stopper:
        run.set_meta(STOPPING, stopper.record())
    else:
        reopen_stopping(run, items, names)
    _begin(evaluation, run)
    oldest = run.oldest_reply(names)
    workers, current = options["concurrency"], {name: versions.current(name) for name in names}
    if options["batch"]:
        cast("BatchExecutor", executor).record_in(run, current, options["fresh"] or ())
        workers = scheduler.total  # Every request waits for its batch at once.
    else:
        notices += uncollected_batches(run, current)
    with users_directory():
        await pipeline.work(suite.name, workers)
    # Again, since a file may have been edited meanwhile.
    notices += [one for name, check in versions.check().items() for one in check.notices(name)]
    if stopper:
        run.set_meta(STOPPING, stopper.record())
    elif pipeline.halt is None:
        clear_stopping(run, items, names)
    if isinstance(pipeline.halt, InputError):
        run.commit()
        raise pipeline.halt
    attempts = AttemptCounts(pipeline.made, scheduler.reused)
    return Execution(attempts, notices, pipeline.halt, oldest if attempts.reused else None)


def _resume(run: RunWriter, wanted: Wanted, options: RunOptions, is_judging: bool) -> list[Notice]:
    """Sets aside what is to be asked again, and refuses to go on with what was made otherwise."""
    # A judge's calls are made from a sample, and may well be fewer than before.
    notices = [] if is_judging else check_same_items(run, wanted.suite)
    again = sum(run.set_aside(system=name) for name in options["fresh"] or ())
    if options["refresh"]:
        stored = run.answered_items()
        again += set_aside_outdated(run, wanted)
        changed = (
            i for i in wanted.suite.items if i.id in stored and stored[i.id][0] != content_hash(i)
        )
        if is_judging and run.meta(LABELS) and any(changed):
            raise InputError(
                f"{run.folder} holds labels of the earlier answers; use a new {option('out')}"
            )
    if again:
        replies = count(again, "earlier reply", "earlier replies")
        notices.append(Notice("refreshed", f"set aside {replies}, which the folder keeps"))
    notices += continue_run(run, wanted, may_regrade=options["refresh"])
    checks = wanted.versions.check()
    if options["require_current"]:
        refuse_outdated(run, checks)
    return notices


async def _grade(
    evaluation: Evaluation, run: RunWriter, grader: Grader, answers: GivenAnswers
) -> Execution:
    suite = evaluation.suite
    items = take_answers(run, suite, answers)
    check_gradable(suite, grader, items)
    run.put_items(items, {})
    described = run.meta("suite")
    notices = record_method(run, suite, grader)
    if described and "seed" in run.meta("method"):
        # The prompts that were really sent stay on record, so that the run can resume.
        run.set_meta("suite", described)
    _begin(evaluation, run)
    with users_directory():
        await grade_stored(run, items, grader, suite.name)
    return Execution(
        AttemptCounts(reused=run.replies()), notices, None, run.oldest_reply(run.systems())
    )


def _begin(evaluation: Evaluation, run: RunWriter) -> None:
    """The first commit: until here, bad input leaves the folder as it was."""
    note_environment()
    run.set_meta(JUDGED_SCORES, evaluation.grading.judges)
    run.set_meta(MAIN_SCORE, evaluation.grader.scorers[0].name)
    run.begin_invocation(COMMAND_LINE.get(), _git_commit())
    run.commit()


def _git_commit() -> str | None:
    try:
        git = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return git.stdout.decode().strip() if git.returncode == 0 else None


def _refuse_verdicts(*places: object) -> None:
    for place in places:
        if isinstance(place, Path) and (place / DATABASE).exists():
            with reading(place) as stored:
                if stored.meta(JUDGING):
                    raise InputError(f"{place} holds a judge's verdicts, which are not graded")
