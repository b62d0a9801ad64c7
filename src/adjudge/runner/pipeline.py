"""Works through what a run still lacks. A reply is stored before its worker asks again."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from msgspec import structs

from adjudge.core.attempts import UNREADABLE, Attempt, Grade
from adjudge.core.errors import Incomplete, InputError
from adjudge.core.invocation import option
from adjudge.core.text import count
from adjudge.graders.grader import Grader
from adjudge.runner.budget import Budget
from adjudge.runner.executor import Executor, Job
from adjudge.runner.grading import Submit, grading
from adjudge.runner.retries import Withdrawn
from adjudge.runner.scheduler import Scheduler
from adjudge.runner.versions import Versions
from adjudge.store.writer import RunWriter

# So many failures with no reply between them mean that the system is down, or is no judge.
_FAILURES_IN_A_ROW = 50
_SYSTEM_FAULTS = ("endpoint", UNREADABLE)


@dataclass
class Pipeline:
    run: RunWriter
    executor: Executor
    grader: Grader
    scheduler: Scheduler
    budget: Budget
    versions: Versions
    grace_seconds: float
    # The hash of each system's prompt for each item.
    prompt_hashes: Mapping[str, Mapping[str, str]]
    made: int = field(default=0, init=False)
    failed: int = field(default=0, init=False)
    # Why the run stopped short, if it did.
    halt: InputError | Incomplete | None = field(default=None, init=False)
    _failures: Counter[str] = field(default_factory=Counter, init=False)
    _under_way: int = field(default=0, init=False)
    _interrupted: bool = field(default=False, init=False)

    async def work(self, concurrency: int, advance: Callable[[int], None]) -> None:
        """`advance` is told of each attempt that has been dealt with."""
        self._advance = advance
        async with grading(self.grader, self.run, self._graded) as submit:
            jobs = self.scheduler.jobs()
            workers = [
                asyncio.create_task(self._worker(jobs, submit))
                for _ in range(min(concurrency, self.scheduler.total))
            ]
            try:
                done, _ = await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
                for worker in done:
                    worker.result()
            except asyncio.CancelledError:
                await self._collect_what_is_paid_for(workers)
                raise
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.gather(*workers, return_exceptions=True)

    async def _worker(self, jobs: Iterator[tuple[Job, bool, Grade | None]], submit: Submit) -> None:
        for job, is_stored, grade in jobs:
            if self._interrupted:
                return
            if grade:
                self._count(job.system, job.item.id, job.trial, grade)
                continue
            if is_stored:
                attempt = self.run.attempt(job.system, job.item.id, job.trial)
            elif (attempt := await self._make(job)) is not None:
                self._watch_for_an_outage(attempt)
                self._store(attempt)
            if attempt is not None and attempt.status == "error":
                self._graded(attempt, Grade(None, "error"))
            elif attempt is not None:
                await submit(job.item, attempt)
            elif not self.halt:  # Its system was dropped.
                self._advance(1)

    async def _make(self, job: Job) -> Attempt | None:
        if self.halt or not await self.scheduler.admit(job):
            return None
        if not await self.budget.admit(job.system):
            spent, cap = self.budget.spent, self.budget.dollars
            used_up = Incomplete(f"the budget of ${cap:g} is used up (${spent:.4g} spent)")
            if not self.scheduler.is_decided:
                # Attempts of several calls are let finish, or what they have cost would be lost.
                self._stop(used_up, withdraw=False)
            return None
        attempt = None
        self._under_way += 1
        try:
            attempt = await self.executor.attempt(job)
        except Withdrawn:
            pass
        except (InputError, Incomplete) as halt:
            self._stop(halt)
        finally:
            self._under_way -= 1
            self.budget.settle(job.system, attempt)
        return attempt

    def _store(self, attempt: Attempt) -> None:
        stamped = structs.replace(
            attempt,
            version=self.versions.current(attempt.system),
            made_at=round(time.time(), 3),
            prompt_hash=self.prompt_hashes[attempt.system][attempt.item],
        )
        self.run.add_attempt(stamped)
        self.run.commit()
        self.made += 1

    def _watch_for_an_outage(self, attempt: Attempt) -> None:
        system = attempt.system
        if attempt.status != "error":
            self._failures[system] = 0
        # A resumed run meets all its earlier failures first, and has to get past them.
        elif attempt.category in _SYSTEM_FAULTS and not self._has_failed_before(attempt):
            self._failures[system] += 1
            if self._failures[system] >= _FAILURES_IN_A_ROW:
                failed = f"{_FAILURES_IN_A_ROW} attempts in a row failed"
                self._stop(Incomplete(f"{system}: {failed}, the last with {attempt.note}"))

    def _has_failed_before(self, attempt: Attempt) -> bool:
        return self.run.attempt(attempt.system, attempt.item, attempt.trial) is not None

    def _stop(self, reason: InputError | Incomplete, withdraw: bool = True) -> None:
        self.halt = self.halt or reason
        if withdraw:
            self.executor.withdraw()
        self.scheduler.release()

    async def _collect_what_is_paid_for(self, workers: list[asyncio.Task[None]]) -> None:
        self._interrupted = True
        self._stop(Incomplete("interrupted"))
        _, busy = await asyncio.wait(workers, timeout=self.grace_seconds)
        if busy and sys.stderr.isatty():
            print("Waiting for the replies under way; Ctrl-C again gives them up.", file=sys.stderr)
            await asyncio.wait(busy)
        elif self._under_way:
            print(
                f"Gave up {count(self._under_way, 'call')} under way after {self.grace_seconds:g} "
                f"s; {option('grace', 'SECONDS')} waits longer.",
                file=sys.stderr,
            )

    def _graded(self, attempt: Attempt, grade: Grade) -> None:
        self._count(attempt.system, attempt.item, attempt.trial, grade)

    def _count(self, system: str, item: str, trial: int, grade: Grade) -> None:
        self.failed += grade.status == "error"
        self._advance(1)
        self.scheduler.record(system, item, trial, grade)
        if self.scheduler.is_decided:
            self.executor.withdraw()
