"""People's labels, as a judged run keeps them."""

from dataclasses import dataclass
from math import inf
from typing import Any, Self

from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.summary import Summary
from adjudge.store.reader import RunReader
from adjudge.store.schema import LABELS
from adjudge.store.writer import RunWriter

DEFAULT_RATER = "me"
# The time of a label whose age is not known: after the calls that have none, and before all others.
LONG_AGO = 1.0
_SHOWN_AT, _LISTABLE = "shown at", "listable elsewhere"
_DRAWS, _SAME_JUDGE = "label draws", "same judge since"


@dataclass
class StoredLabels:
    """All by case.

    `given` has each person's label: a slot in the order AB, or a rating for each axis, where a
    checklist's one axis has a list of them. `shown_at` is when a case was first put before a
    person. `listable` has the cases that are held out here, but were not in another run.
    `draws` has the seed and the number of prompts of each run that the labels were drawn from.
    `same_judge` leads from when this run's judge began to when it began, unchanged, in another.
    """

    given: dict[str, dict[str, Any]]
    shown_at: dict[str, float]
    listable: set[str]
    draws: set[tuple[int, int]]
    same_judge: dict[float, float]

    @classmethod
    def read(cls, run: RunReader) -> Self:
        given = run.meta(LABELS) or {}
        undated = {case: LONG_AGO for case, people in given.items() if people}
        return cls(
            given,
            undated | (run.meta(_SHOWN_AT) or {}),
            set(run.meta(_LISTABLE) or ()),
            {(seed, prompts) for seed, prompts in run.meta(_DRAWS) or ()},
            dict(run.meta(_SAME_JUDGE) or ()),
        )

    def write(self, run: RunWriter) -> None:
        run.set_meta(LABELS, self.given)
        run.set_meta(_SHOWN_AT, self.shown_at)
        run.set_meta(_LISTABLE, sorted(self.listable))
        run.set_meta(_DRAWS, sorted(self.draws))
        run.set_meta(_SAME_JUDGE, sorted(self.same_judge.items()))
        run.commit()

    def note_shown(self, case: str, time: float) -> None:
        """A case keeps the earliest time."""
        self.shown_at[case] = min(time, self.shown_at.get(case, inf))

    def put(self, case: str, rater: str, label: Any) -> None:
        """None takes a label back."""
        people = self.given.setdefault(case, {})
        people[rater] = label
        if label is None:
            del people[rater]

    def by(self, rater: str) -> dict[str, Any]:
        return {case: people[rater] for case, people in self.given.items() if rater in people}


class Labelling(Summary, kw_only=True):
    """`labelled` is how many of the run's `cases` this `rater` has labelled, and `new` just now.

    `sheet` is the file that was written, with `rows` to fill in. `next_limit` is the size of the
    sample that would settle the judge's standing, if more labels would.
    """

    out: str
    rater: str
    cases: int
    labelled: int
    new: int = 0
    sheet: str | None = None
    rows: int = 0
    next_limit: int | None = None
    candidate: str | None = None
    judge: JudgeStanding
