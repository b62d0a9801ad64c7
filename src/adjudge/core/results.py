"""Suite x system x item x trial, ragged. Runs, tables and other tools' logs become this."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from msgspec import Struct

from adjudge.core.attempts import DOES_NOT_APPLY, OPEN, STATUSES, Attempt, Status
from adjudge.core.errors import unknown
from adjudge.core.items import Item
from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.notices import Notice
from adjudge.core.outcomes import NOT_APPLICABLE, STATUS_CODES, Outcome, Outcomes
from adjudge.core.races import RaceOutcome

_LONGEST_CLASS = 200


class ItemInfo(Struct, frozen=True, gc=False):
    """What analysis needs to know of an item. Equal instances and tags may be shared.

    `content_hash` is `scheme:hash`; two are comparable only within one scheme.
    """

    cluster: str | None = None
    tags: dict[str, str] = {}
    content_hash: str | None = None
    question_hash: str | None = None
    target: str | None = None  # From `as_class`.


def as_class(target: str | None) -> str | None:
    """A target that is short enough to name a class or a slice. Equal ones share one copy."""
    return sys.intern(target.strip()) if target and len(target) <= _LONGEST_CLASS else None


class ItemText(Struct):
    """An item with one system's attempts at it, in full. An attempt's `note` is its grade's."""

    item: Item
    attempts: list[Attempt] = []


class Scale(Struct, frozen=True):
    """The range on which scores were given, and are shown."""

    low: float
    high: float

    def to_unit(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def from_unit(self, share: float) -> float:
        return self.low + share * (self.high - self.low)


@dataclass(frozen=True)
class Joined:
    """Several suites as one: the tag that names an item's suite, and whether its id does too.

    `parts` holds, by suite, the fields that the whole cannot have for each; `whole` has its own.
    """

    tag: str
    prefixed: bool
    parts: dict[str, dict[str, Any]]
    whole: dict[str, Any]


@dataclass(frozen=True)
class Average:
    """The values of `tag` that weigh the same in a score. A system that `lacks` any has none."""

    tag: str
    groups: tuple[str, ...]
    lacks: tuple[str, ...]
    of_item: dict[str, int]  # By item id: the place of its value in `groups`.


@dataclass
class SystemResults:
    """One system on one suite.

    `name` is unique among the results that it is in, so it may end in the suite or the file. The
    system's own is `base_name`, by which it is followed from suite to suite.
    """

    name: str
    suite: str | None = None
    source: str = ""
    # Both by item id. Every item in `outcomes` has at least one outcome, and an entry in `items`.
    outcomes: Outcomes = field(default_factory=Outcomes)
    items: dict[str, ItemInfo] = field(default_factory=dict)
    # Answers that have no key and wait for a judge. They are in `items`, and not in `outcomes`.
    open_ended: Outcomes = field(default_factory=Outcomes)
    # Loads one item's text on demand, so that scoring a large run never holds it.
    text: Callable[[str], ItemText | None] = lambda item: None
    # How the results were made: model, temperature, grader, seed, ...
    settings: dict[str, Any] = field(default_factory=dict)
    # Attempts that a run set out to make and has not yet made, by item id.
    pending: dict[str, int] = field(default_factory=dict)
    # Items of the suite that nobody asked this system; they leave the results complete.
    not_attempted: int = 0
    # Set when the run chose when to stop by looking at its scores: the item ids in the random
    # order in which they were drawn. Only intervals that are valid at any time then hold.
    stopping_order: list[str] | None = None
    # The largest cluster that such a run could have drawn, by which it sized its bets.
    largest_cluster: int = 1
    scale: Scale | None = None
    pass_mark: float | None = None  # In [0, 1], like the scores.
    scorer: str | None = None  # The name of the main score.
    judge: JudgeStanding | None = None  # Set if a model judge gave the scores.
    base_name: str = ""
    outdated: str | None = None  # What has changed since some of its replies, which still count.
    # By item id: how often it raised an exception there before it was asked again.
    earlier_failures: dict[str, int] = field(default_factory=dict)
    axis_judges: dict[str, JudgeStanding] = field(default_factory=dict)  # Of named scores.
    totals_only: bool = False  # Only a total is known, so its items stand for no real ones.
    race: RaceOutcome | None = None  # The race that it ran in.
    joined: Joined | None = None  # Set by `join_suites`.
    average: Average | None = None  # Set by `averaged`.

    def __post_init__(self) -> None:
        self.base_name = self.base_name or self.name

    @property
    def won_race(self) -> bool:
        return self.race is not None and self.race.best == self.base_name

    def set_outcomes(self, outcomes: Outcomes) -> None:
        """Sets those that wait for a judge apart from the others."""
        if (is_idle := outcomes.has_category(DOES_NOT_APPLY)).any():  # As a table has them.
            outcomes = outcomes.with_columns(
                score=np.where(is_idle, NOT_APPLICABLE, outcomes.scores()),
                status=np.where(is_idle, STATUS_CODES["ok"], outcomes.column("status")),
            )
        waits = np.isnan(outcomes.scores()) & outcomes.has_category(OPEN)
        self.outcomes, self.open_ended = outcomes.where(~waits), outcomes.where(waits)

    def judge_of(self, axis: str | None) -> JudgeStanding | None:
        """The judge that gave the main score, or a named one; None if code gave it."""
        if axis is None or not self.axis_judges:
            return self.judge
        return self.axis_judges.get(axis)

    def every_outcome(self) -> Iterator[Outcome]:
        return self.outcomes.at(np.arange(self.outcomes.rows))

    def is_scored(self) -> bool:
        return bool((self.outcomes.scores() >= 0).any())

    def scores(self) -> dict[str, list[float]]:
        """The scores of each item that has any."""
        scored = self.outcomes.where(self.outcomes.scores() >= 0)
        every = iter(scored.scores().tolist())
        sizes = zip(scored.ids, scored.counts.tolist(), strict=True)
        return {item: list(islice(every, size)) for item, size in sizes}

    def status_counts(self) -> dict[Status, int]:
        return {status: int(self.outcomes.has_status(status).sum()) for status in STATUSES}

    def unscored(self) -> int:
        """Attempts that failed or are still to be made."""
        return self.status_counts()["error"] + sum(self.pending.values())


@dataclass
class Results:
    """Systems in the order given, each with a name of its own."""

    systems: list[SystemResults]
    notices: list[Notice] = field(default_factory=list)

    def system(self, name: str) -> SystemResults:
        for system in self.systems:
            if system.name == name:
                return system
        raise unknown("system", name, (system.name for system in self.systems))


def under_base_names(systems: Sequence[SystemResults]) -> list[SystemResults]:
    """The systems of one suite under their own names, if those tell them apart."""
    if len({system.base_name for system in systems}) < len(systems):
        return list(systems)
    return [replace(system, name=system.base_name) for system in systems]


def has_failed_judge(systems: Iterable[SystemResults]) -> bool:
    return any(system.judge and system.judge.standing == "failed" for system in systems)
