"""Replays recorded scores as a race."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from msgspec import Struct, structs

from adjudge.core.notices import Notice, texts_of
from adjudge.stats.anytime import places_and_weights
from adjudge.stats.racing import Drop, Race
from adjudge.stats.trials import Flags, Floats, Integers, Scores, item_means, read_trials
from adjudge.stats.units import Clusters, units_of


class RaceResult(Struct, frozen=True, kw_only=True):
    """How a race ended.

    Args:
        best: The winner, or None if the items ran out first.
        running: The systems that were never dropped. If the winner is not alone here, it is shown
            to be within the margin of the best, and not to be better than the others.
        dropped: For each of the rest, when it was dropped and which system beat it.
        items: How many items the race took.
        calls: How many attempts the race took, over all systems and trials.
        warnings: The text of each notice.
        notices: What to know before relying on the result, each with a code.
    """

    best: str | None
    running: list[str]
    dropped: dict[str, Drop]
    items: int
    calls: int
    warnings: list[str] = []
    notices: list[Notice] = []

    def __post_init__(self) -> None:
        structs.force_setattr(self, "warnings", texts_of(self.notices))


def race(
    systems: Mapping[str, Scores],
    margin: float = 0.0,
    *,
    clusters: Clusters | None = None,
    level: float = 0.95,
) -> RaceResult:
    """Replays the items in the order given, and drops each system once it is shown to be beaten.

    The order must be random. A gap is a failed attempt: it counts as 0 in the evidence for its
    system and as 1 in the evidence against it, so failures cannot make a winner. Items that no
    system has a score for are left out.

    Args:
        systems: Each system's scores under its name, on the same items in the same order.
        margin: Also stop once the leader is shown to be within this much of the best, such as 0.02
            for 2 points.
    """
    if not hasattr(systems, "items"):
        raise ValueError("a race takes a dict from each system's name to its scores")
    contest = Race(list(systems), margin, level)
    records = _read(systems)
    kept: Flags = np.any([record.scored > 0 for record in records.values()], axis=0)
    if not kept.any():
        raise ValueError("nothing was scored")
    unit, weights = places_and_weights(units_of(clusters, kept))
    sizes = np.bincount(unit)
    low = np.stack([np.bincount(unit, record.low[kept]) / sizes for record in records.values()])
    high = np.stack([np.bincount(unit, record.high[kept]) / sizes for record in records.values()])
    contest.replay(low.T, high.T, weights)
    last = {name: drop.units for name, drop in contest.dropped.items()}
    calls, failed = 0, {}
    for name, record in records.items():
        asked = np.flatnonzero(kept)[unit < last.get(name, contest.units)]
        calls += int(record.attempts[asked].sum())
        failed[name] = int((record.low < record.high)[asked].sum())
    return RaceResult(
        best=contest.best,
        running=contest.running,
        dropped=contest.dropped,
        items=int(sizes[: contest.units].sum()),
        calls=calls,
        notices=_gap_notices(failed),
    )


@dataclass(frozen=True)
class _Record:
    """One system on each item. `low` and `high` are its mean with gaps as 0 and as 1."""

    attempts: Integers
    scored: Integers
    low: Floats
    high: Floats


def _read(systems: Mapping[str, Scores]) -> dict[str, _Record]:
    records = {}
    for name, scores in systems.items():
        try:
            records[name] = _record_of(scores)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    (first, items), *others = ((name, len(record.low)) for name, record in records.items())
    for name, length in others:
        if length != items:
            raise ValueError(
                f"{first} has {items:,} items and {name} has {length:,}; "
                "a race needs the same items in the same order"
            )
    return records


def _record_of(scores: Scores) -> _Record:
    trials = read_trials(scores)
    item_means(trials)  # Refuses scores outside [0, 1].
    assert trials.lengths is not None
    scored, slots = trials.counts(), np.maximum(trials.lengths, 1)
    low = trials.totals() / slots
    return _Record(trials.lengths, scored, low, low + (slots - scored) / slots)


def _gap_notices(failed: Mapping[str, int]) -> list[Notice]:
    counts = ", ".join(f"{name} {items:,}" for name, items in failed.items() if items)
    if not counts:
        return []
    text = (
        f"Some items lack a score ({counts}). Each gap counted as wrong in the evidence for its "
        "system and as right in the evidence against it, so the race was slower to decide."
    )
    return [Notice("missing", text)]
