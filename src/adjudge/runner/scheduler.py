"""Picks the work that a run does next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from adjudge.core.attempts import Grade
from adjudge.core.items import Item
from adjudge.graders.grader import Grader
from adjudge.runner.early_stopping import EarlyStopper
from adjudge.runner.executor import Job
from adjudge.runner.grading import grader_id
from adjudge.store.reader import RunReader


@dataclass
class Scheduler:
    """Goes item by item, in the order drawn, until a `stopper` knows the answer."""

    run: RunReader
    grader: Grader
    items: Sequence[Item]
    systems: list[str]
    trials: int
    stopper: EarlyStopper | None = None
    # How many of the attempts gone through so far were stored already.
    reused: int = field(default=0, init=False)

    @property
    def total(self) -> int:
        return len(self.items) * len(self.systems) * self.trials

    @property
    def is_decided(self) -> bool:
        return self.stopper is not None and self.stopper.decided

    def jobs(self) -> Iterator[tuple[Job, bool, Grade | None]]:
        """Each job, whether its reply is stored, and its grade if that is stored too."""
        grader = grader_id(self.grader)
        resumed = [system for system in self.systems if self.run.has_replies(system)]
        for item in self.items:
            stored = {name: self.run.stored_grades(name, item.id, grader) for name in resumed}
            for trial in range(self.trials):
                for system in self.systems:
                    grades = stored.get(system, {})
                    self.reused += trial in grades
                    yield Job(system, item, trial), trial in grades, grades.get(trial)

    async def admit(self, job: Job) -> bool:
        """Waits until the job is worth doing. False if it never will be."""
        return self.stopper is None or await self.stopper.admit(job.system, job.item)

    def record(self, system: str, item: str, trial: int, grade: Grade) -> None:
        if self.stopper:
            self.stopper.add(system, item, trial, grade)

    def who_is_left(self) -> str:
        return self.stopper.race.who_is_left() if self.stopper and self.stopper.race else ""

    def release(self) -> None:
        """Wakes whoever waits in `admit`, for a run that is stopping."""
        if self.stopper:
            self.stopper.release()
