"""Asks one suite's systems for what its run still lacks."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, cast

from adjudge.core.attempts import AttemptCounts, StopRule
from adjudge.core.errors import InputError
from adjudge.core.invocation import option
from adjudge.core.items import content_hash
from adjudge.core.notices import Notice
from adjudge.core.text import count
from adjudge.evaluation.options import RunOptions
from adjudge.evaluation.prepare import Evaluation
from adjudge.graders.grader import Grader
from adjudge.runner.budget import Budget
from adjudge.runner.early_stopping import EarlyStopper, clear_stopping, reopen_stopping
from adjudge.runner.executor import Executor
from adjudge.runner.pipeline import Pipeline
from adjudge.runner.resuming import (
    Wanted,
    check_same_items,
    continue_run,
    refuse_outdated,
    set_aside_outdated,
)
from adjudge.runner.scheduler import Scheduler
from adjudge.runner.versions import Versions
from adjudge.store.batches import uncollected_batches
from adjudge.store.schema import JUDGING, LABELS
from adjudge.store.writer import RunWriter

if TYPE_CHECKING:
    from adjudge.runner.batches import BatchExecutor


class Asking:
    """Making one checks that the command continues the run, and records what it sets out to do.

    Nothing is spent or committed before `work`.
    """

    def __init__(
        self,
        evaluation: Evaluation,
        run: RunWriter,
        workers: tuple[Executor, Grader],
        budget: Budget,
        stop_rule: StopRule | None,
        meta: Mapping[str, object],
    ) -> None:
        self.evaluation, self._run = evaluation, run
        (executor, grader), options = workers, evaluation.options
        items, names, trials = evaluation.items, list(evaluation.systems), options["trials"]
        prompts, own_prompts = evaluation.prompts, evaluation.own_prompts
        versions = Versions(run, evaluation.systems)
        wanted = Wanted(evaluation.suite, grader, options["seed"], versions, prompts, own_prompts)
        self.notices = _resume(run, wanted, options, is_judging=JUDGING in meta)
        self._record_plan(meta)
        self._stopper = None
        if stop_rule:
            self._stopper = EarlyStopper(
                stop_rule, items, names, trials, 2 * options["concurrency"]
            )
            self._stopper.store(run)
        else:
            reopen_stopping(run, items, names)
        self._oldest = run.oldest_reply(names)
        self.pipeline = Pipeline(
            run,
            executor,
            grader,
            Scheduler(run, grader, items, names, trials, self._stopper),
            budget,
            versions,
            options["grace"],
            prompt_hashes={name: own_prompts.get(name, prompts) for name in names},
        )

    @property
    def attempts(self) -> AttemptCounts:
        return AttemptCounts(self.pipeline.made, self.pipeline.scheduler.reused)

    @property
    def oldest_reused(self) -> str | None:
        return self._oldest if self.attempts.reused else None

    async def work(self, advance: Callable[[int], None]) -> None:
        run, pipeline, options = self._run, self.pipeline, self.evaluation.options
        names = list(self.evaluation.systems)
        current = {name: pipeline.versions.current(name) for name in names}
        if options["batch"]:
            batches = cast("BatchExecutor", pipeline.executor)
            batches.record_in(run, current, options["fresh"] or ())
            await pipeline.work(pipeline.scheduler.total, advance)  # All wait for their batch.
        else:
            self.notices += uncollected_batches(run, current)
            await pipeline.work(options["concurrency"], advance)
        if self._stopper:
            self._stopper.store(run)
        elif pipeline.halt is None:
            clear_stopping(run, self.evaluation.items, names)

    def check_versions(self) -> None:
        """Again at the end, since a file may have been edited meanwhile."""
        for name, check in self.pipeline.versions.check().items():
            self.notices += check.notices(name)

    def _record_plan(self, meta: Mapping[str, object]) -> None:
        run, evaluation, prompts = self._run, self.evaluation, self.evaluation.prompts
        run.put_items((item for item in evaluation.suite.items if item.id in prompts), prompts)
        for name in evaluation.systems:
            run.want(name, prompts, evaluation.options["trials"])
        prices = {name: system.provider.prices() for name, system in evaluation.systems.items()}
        run.set_meta("prices", (run.meta("prices") or {}) | prices)
        for key, value in meta.items():
            run.set_meta(key, value)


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
