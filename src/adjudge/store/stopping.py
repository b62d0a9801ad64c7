"""The record of a run that chose when to stop."""

import msgspec
from msgspec import Struct

from adjudge.core.races import RaceOutcome
from adjudge.store.reader import RunReader

STOPPING = "stopping"  # Its key in the run's meta.


class Stopping(Struct):
    """`order` has the item ids as they were drawn, up to the decision if there was one.

    `ends` says, for each system that need answer no more, how many of them it was judged on.
    """

    systems: list[str]
    order: list[str]
    largest_cluster: int
    decided: bool
    ends: dict[str, int] | None = None
    race: RaceOutcome | None = None

    def end_of(self, system: str) -> int | None:
        if self.ends is None:  # Stored before systems could be dropped one by one.
            return len(self.order) if self.decided else None
        return self.ends.get(system)


def stored_stopping(run: RunReader) -> Stopping | None:
    stopping: Stopping | None = msgspec.convert(run.meta(STOPPING), Stopping | None)
    return stopping
