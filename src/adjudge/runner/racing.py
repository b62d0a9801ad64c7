"""The stopping rule of a run that looks for the best of its systems."""

from collections.abc import Sequence

import numpy as np

from adjudge.core.attempts import Grade, Unit
from adjudge.core.errors import some
from adjudge.core.races import Elimination, RaceOutcome
from adjudge.stats.racing import Race


class RaceRule:
    """A `StopRule` that also drops systems. A unit needs the grades of those still `running`."""

    def __init__(self, names: Sequence[str], margin: float = 0.0) -> None:
        self._race = Race(names, margin)
        self._entrants, self._items = len(names), 0
        self.dropped: list[Elimination] = []

    @property
    def running(self) -> list[str]:
        return self._race.running

    def __call__(self, unit: Unit, weight: float) -> bool:
        race, running = self._race, self.running
        self._items += len(unit)
        ranges = [[_score_range(grades[name]) for name in running] for _, grades in unit]
        # An item counts if every system has a score there, or should have had one.
        if counted := [row for row in ranges if all(row)]:
            low, high = np.mean(counted, axis=0).T.tolist()
            race.add(low, high, weight * len(counted) / len(unit))
        self.dropped += [
            Elimination(name, self._items, race.dropped[name].by)
            for name in running
            if name in race.dropped
        ]
        return race.best is not None

    def outcome(self) -> RaceOutcome:
        race = self._race
        return RaceOutcome(race.best, race.margin, self._items, [*race.running], [*self.dropped])

    def who_is_left(self) -> str:
        return f"{len(self.running)} of {self._entrants} left: {some(self.running, 4)}"


def _score_range(trials: Sequence[Grade]) -> tuple[float, ...]:
    """The mean with failed attempts as 0 and as 1; nothing where no score applies."""
    scores = [grade.score for grade in trials if grade.score is not None]
    failed = sum(grade.status == "error" for grade in trials)
    if not (counted := len(scores) + failed):
        return ()
    return sum(scores) / counted, (sum(scores) + failed) / counted
