"""Several graders on one reply, as one grader that gives named scores."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple

from msgspec import structs

from adjudge.core.attempts import DOES_NOT_APPLY, Attempt, Grade, PartialGrade
from adjudge.core.concurrency import NOT_FAILURES, stray_cancellation_as_error
from adjudge.core.errors import cause_of
from adjudge.core.hashing import digest
from adjudge.core.invocation import option
from adjudge.core.items import Item
from adjudge.core.notices import Notice
from adjudge.core.secrets import MARK
from adjudge.core.text import count
from adjudge.graders.grader import Grader, ModelGrader


class Scorer(NamedTuple):
    """A grader, and the `label` that the user gave its score."""

    grader: Grader
    label: str | None = None

    @property
    def name(self) -> str:
        return self.label or self.grader.name


class CombinedGrader(Grader):
    """The first of `scorers` gives the main score. Each has `seconds` for one attempt."""

    def __init__(self, scorers: Sequence[Scorer], seconds: float) -> None:
        self.scorers, self._seconds = scorers, seconds
        self._redacted = 0
        main, *others = graders = [scorer.grader for scorer in scorers]
        self.name, self.version = main.name, main.version
        if others or scorers[0].label:
            self.version = digest([(s.label, s.grader.name, s.grader.version) for s in scorers])
        self.concurrency = max(grader.concurrency for grader in graders)
        if all(grader.axes is not None for grader in graders):
            self.axes = [name for scorer in scorers for name in self.names_of(scorer)][1:]

    @property
    def warnings(self) -> Sequence[Notice | str]:  # type: ignore[override]
        found = [warning for scorer in self.scorers for warning in scorer.grader.warnings]
        if self._redacted:
            replies = count(self._redacted, "stored reply", "stored replies")
            text = f"the grader saw {MARK} in {replies}, where a secret may have stood"
            found.append(Notice("redacted-replies", text))
        return found

    def names_of(self, scorer: Scorer) -> list[str]:
        """The names of its scores, as far as they are known beforehand."""
        return [scorer.name, *(self._axis_name(scorer, axis) for axis in scorer.grader.axes or ())]

    def code(self) -> list[object]:
        return [code for scorer in self.scorers for code in scorer.grader.code()]

    def check(self, item: Item) -> None:
        for scorer in self.scorers:
            scorer.grader.check(item)

    def leaves_open(self, item: Item) -> bool:
        return self.scorers[0].grader.leaves_open(item)

    async def open(self) -> None:
        self._slots = [asyncio.Semaphore(scorer.grader.concurrency) for scorer in self.scorers]
        self._opened = AsyncExitStack()
        for scorer in self.scorers:
            self._opened.push_async_callback(scorer.grader.close)
            await scorer.grader.open()

    async def close(self) -> None:
        await self._opened.aclose()
        # These belong to one event loop, and a grader may yet be sent to a cluster.
        del self._opened, self._slots

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        # Only an attempt that was read back from a run says when it was made.
        self._redacted += attempt.made_at is not None and MARK in attempt.response
        main = await self._grade_by(0, item, attempt)
        if label := self.scorers[0].label:
            main = structs.replace(main, scorer=label)
        if main.status == "error" or len(self.scorers) == 1:
            return main
        others = [await self._grade_by(at, item, attempt) for at in range(1, len(self.scorers))]
        return self._joined(main, others)

    async def _grade_by(self, place: int, item: Item, attempt: Attempt) -> Grade:
        grader = self.scorers[place].grader
        if grader.leaves_open(item):
            return Grade(None, category=DOES_NOT_APPLY)
        if grader.never_waits and len(self.scorers) == 1:  # This spares each reply a timer.
            return await grader.grade(item, attempt)
        # Calls to a model have limits of their own, and may have to wait their turn.
        seconds = None if isinstance(grader, ModelGrader) else self._seconds
        try:
            async with self._slots[place], asyncio.timeout(seconds):
                return await checked_grade(grader, item, attempt)
        except TimeoutError:
            note = f"{grader.name} gave no grade within {seconds:g} s ({option('grader_timeout')})"
            return Grade(None, "error", category="grader", note=note)

    def _joined(self, main: Grade, others: Sequence[Grade]) -> Grade:
        first = self.scorers[0]
        axes = {self._axis_name(first, axis): score for axis, score in (main.axes or {}).items()}
        notes, kind = [main.note], Grade
        for scorer, grade in zip(self.scorers[1:], others, strict=True):
            name = scorer.label or grade.scorer or scorer.name
            notes.append(grade.note and f"{name}: {grade.note}")
            if grade.status == "error":
                if main.status != "ok":  # There, a score that is left out would count as 0.
                    return grade
                kind = PartialGrade
                continue
            given = {self._axis_name(scorer, axis): s for axis, s in (grade.axes or {}).items()}
            if grade.status != "ok":
                given = dict.fromkeys(self.names_of(scorer)[1:], 0.0) | given
            for axis, score in {name: grade.score, **given}.items():
                is_taken = axis in axes or axis == (main.scorer or first.name)
                axes[f"{scorer.name}.{axis}" if is_taken else axis] = score
        note = "\n".join(filter(None, notes)) or None
        return kind(*structs.astuple(structs.replace(main, axes=axes, note=note)))

    def _axis_name(self, scorer: Scorer, axis: str) -> str:
        """A name that another grader has taken gets this grader's before it."""
        earlier = self.scorers[: self.scorers.index(scorer)]
        taken = {other.name for other in self.scorers if other is not scorer}
        taken.update(name for other in earlier for name in other.grader.axes or ())
        return f"{scorer.name}.{axis}" if axis in taken else axis


async def checked_grade(grader: Grader, item: Item, attempt: Attempt) -> Grade:
    """A grader that raises, or gives what is no grade, gives the status `error`."""
    try:
        with stray_cancellation_as_error():
            grade = await grader.grade(item, attempt)
    except NOT_FAILURES:
        raise
    except BaseException as error:
        cause = f"the grader raised {cause_of(error)}"
        return Grade(None, "error", category="grader", note=cause)
    if not isinstance(grade, Grade):
        cause = f"the grader returned a {type(grade).__name__}, not a Grade"
    elif _is_in_range(grade):
        return grade
    else:
        cause = f"the grader gave the score {grade.score} with the status {grade.status}"
    return Grade(None, "error", category="grader", note=cause)


def _is_in_range(grade: Grade) -> bool:
    if grade.axes and not all(one is None or 0 <= one <= 1 for one in grade.axes.values()):
        return False
    if grade.score is None:
        return grade.status == "error" or grade.category == DOES_NOT_APPLY
    return 0 <= grade.score <= 1 and (grade.status == "ok" or not grade.score)
