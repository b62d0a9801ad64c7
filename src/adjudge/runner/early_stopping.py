"""Feeds a stopping rule in the order in which items were drawn.

Wrong answers tend to take longer, so the order of arrival would flatter a system at first.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from msgspec import structs

from adjudge.core.attempts import Grade, StopRule, Unit
from adjudge.core.items import Item
from adjudge.core.text import count
from adjudge.runner.racing import RaceRule
from adjudge.runner.retries import say
from adjudge.runner.sampling import units
from adjudge.store.stopping import STOPPING, Stopping, stored_stoppings
from adjudge.store.writer import RunWriter


class EarlyStopper:
    def __init__(
        self, rule: StopRule, drawn: Sequence[Item], systems: list[str], trials: int, ahead: int
    ) -> None:
        """At most about `ahead` attempts are made beyond the first unit that is still open."""
        self._rule, self._systems, self._trials = rule, systems, trials
        self.race = rule if isinstance(rule, RaceRule) else None
        self._units = units(drawn)
        self._place = {item.id: place for place, unit in enumerate(self._units) for item in unit}
        self._largest = max(map(len, self._units))
        self._ahead = ahead / (len(drawn) / len(self._units) * trials)
        # By the unit's place, the system, and then the item and trial.
        self._grades: dict[int, dict[str, dict[tuple[str, int], Grade]]] = {}
        self._next = 0
        self._moved = asyncio.Event()
        self._is_released = self.decided = False

    @property
    def running(self) -> list[str]:
        return self.race.running if self.race else self._systems

    async def admit(self, system: str, item: Item) -> bool:
        """Waits until `item` is worth asking. False once the answer is known without it."""
        while not self.decided and system in self.running:
            units_ahead = self._units_ahead(len(self.running))
            if self._is_released or self._place[item.id] < self._next + units_ahead:
                return True
            self._moved.clear()
            await self._moved.wait()
        return False

    def release(self) -> None:
        """Wakes whoever waits in `admit`, for a run that is stopping for another reason."""
        self._is_released = True
        self._moved.set()

    def add(self, system: str, item: str, trial: int, grade: Grade) -> None:
        if (place := self._place[item]) >= self._next:
            self._grades.setdefault(place, defaultdict(dict))[system][item, trial] = grade
        while not self.decided and (unit := self._take_next()):
            self._next += 1
            running = len(self.running)
            self.decided = self._rule(unit, len(unit) / self._largest)
            self._moved.set()
            if self.race and not self.decided and len(self.running) < running:
                _announce(self.race, running - len(self.running))

    def record(self) -> Stopping:
        """What later analysis needs in order to stay valid."""
        seen = self._units[: self._next] if self.decided else self._units
        order = [item.id for unit in seen for item in unit]
        ends = dict.fromkeys(self._systems, len(order)) if self.decided else {}
        race = self.race.outcome() if self.race else None
        if race:
            ends |= {drop.system: drop.items for drop in race.dropped}
        following = self._units[len(seen) : len(seen) + self._units_ahead(systems=2)]
        next_drawn = [item.id for unit in following for item in unit]
        return Stopping(self._systems, order, self._largest, self.decided, ends, race, next_drawn)

    def store(self, run: RunWriter) -> None:
        """The folder's other systems keep the record of the run that they stopped in."""
        earlier = stored_stoppings(run)
        for record in earlier:
            _leave(record, self._systems)
        _store(run, [self.record(), *earlier])

    def _units_ahead(self, systems: int) -> int:
        return max(2, round(self._ahead / systems))

    def _take_next(self) -> Unit | None:
        if (grades := self._grades.get(self._next)) is None:
            return None
        items, trials = self._units[self._next], range(self._trials)
        if any(len(grades[name]) < len(items) * len(trials) for name in self.running):
            return None
        del self._grades[self._next]
        return [
            (item, {name: [grades[name][item.id, t] for t in trials] for name in self.running})
            for item in items
        ]


def _announce(race: RaceRule, newly_dropped: int) -> None:
    for drop in race.dropped[-newly_dropped:]:
        say(f"{drop.system} is out after {count(drop.items, 'item')}, behind {drop.by}")


def reopen_stopping(run: RunWriter, items: Sequence[Item], systems: Sequence[str]) -> None:
    """The user now wants the rest from these systems, so until it is there it is missing."""
    records = stored_stoppings(run)
    for record in records:
        drawn = set(record.order)
        if {*record.systems} & {*systems} and any(item.id in drawn for item in items):
            ends = {name: record.end_of(name) for name in record.systems if name not in systems}
            record.ends = {name: end for name, end in ends.items() if end is not None}
            # A comparison takes only the items in the order, and must now take these too.
            record.order += [item.id for item in items if item.id not in drawn]
            record.decided, record.race = False, None
            _store(run, records)


def clear_stopping(run: RunWriter, items: Sequence[Item], systems: Sequence[str]) -> None:
    """A run taken to a size fixed beforehand can have ordinary intervals again."""
    records = stored_stoppings(run)
    for record in records:
        if {*record.order} <= {item.id for item in items}:
            _leave(record, systems)
            _store(run, records)


def _leave(record: Stopping, systems: Sequence[str]) -> None:
    record.systems = [system for system in record.systems if system not in systems]


def _store(run: RunWriter, records: list[Stopping]) -> None:
    kept = [record for record in records if record.systems]
    run.set_meta(STOPPING, structs.replace(kept[0], earlier=kept[1:]) if kept else None)
