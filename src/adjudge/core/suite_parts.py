"""One system on several suites: as one set of results, or as a part for each suite."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from msgspec import structs

from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.outcomes import AXIS, NOT_APPLICABLE, Outcomes
from adjudge.core.results import ItemInfo, ItemText, Joined, SystemResults

Value = TypeVar("Value")
_LEAST_TRUSTED_FIRST = ("failed", "unchecked", "validated")


def join_suites(parts: Sequence[SystemResults], tag: str, prefixed: bool) -> SystemResults:
    """One system with every part's items, tagged by their suite, and named by it if `prefixed`.

    Clusters keep their names, so a problem that is in several suites stays one unit.
    """
    prefixes = [(_prefix(part.suite, prefixed), part) for part in parts]
    axes = dict.fromkeys(axis for part in parts for axis in part.outcomes.axes)
    joined = replace(
        parts[0],
        suite=None,
        joined=Joined(tag, prefixed),
        outcomes=Outcomes.joined(
            [(prefix, _with_axes(p.outcomes, axes)) for prefix, p in prefixes]
        ),
        open_ended=Outcomes.joined([(prefix, part.open_ended) for prefix, part in prefixes]),
        items={},
        pending={},
        earlier_failures={},
        not_attempted=sum(part.not_attempted for part in parts),
        judge=_least_trusted(part.judge for part in parts),
        outdated=next((part.outdated for part in parts if part.outdated), None),
    )
    homes: dict[str, tuple[SystemResults, str]] = {}
    for prefix, part in prefixes:
        tagged: dict[int, ItemInfo] = {}
        for item, info in part.items.items():
            if id(info) not in tagged:
                tags = {**info.tags, tag: part.suite or "none"}
                tagged[id(info)] = structs.replace(info, tags=tags)
            joined.items[prefix + item] = tagged[id(info)]
            homes[prefix + item] = part, item
        joined.pending |= {prefix + item: left for item, left in part.pending.items()}
        joined.earlier_failures |= {prefix + item: n for item, n in part.earlier_failures.items()}
        joined.settings = part.settings | joined.settings
        joined.axis_judges = part.axis_judges | joined.axis_judges

    def text(item: str) -> ItemText | None:
        return homes[item][0].text(homes[item][1]) if item in homes else None

    joined.text = text
    return joined


def split_suites(system: SystemResults) -> list[SystemResults]:
    """The parts of a system that `join_suites` made. Any other system is its own only part."""
    if system.joined is None:
        return [system]
    ids = defaultdict(list)
    for item, info in system.items.items():
        ids[info.tags[system.joined.tag]].append(item)
    parts = [
        _part(system, suite, items, _prefix(suite, system.joined.prefixed))
        for suite, items in ids.items()
    ]
    if parts:
        parts[0].not_attempted = system.not_attempted  # Whose they were is no longer known.
    return parts


def _part(system: SystemResults, suite: str, items: list[str], prefix: str) -> SystemResults:
    def own(by_item: Mapping[str, Value]) -> dict[str, Value]:
        return {item.removeprefix(prefix): by_item[item] for item in items if item in by_item}

    def text(item: str) -> ItemText | None:
        return system.text(prefix + item)

    return replace(
        system,
        suite=suite,
        joined=None,
        average=None,
        outcomes=_renamed(system.outcomes.only(items), prefix),
        open_ended=_renamed(system.open_ended.only(items), prefix),
        items=own(system.items),
        pending=own(system.pending),
        earlier_failures=own(system.earlier_failures),
        not_attempted=0,
        text=text,
    )


def _renamed(outcomes: Outcomes, prefix: str) -> Outcomes:
    renamed = outcomes.with_columns()
    renamed.ids = [item.removeprefix(prefix) for item in outcomes.ids]
    return renamed


def _prefix(suite: str | None, prefixed: bool) -> str:
    return f"{suite or 'none'}/" if prefixed else ""


def _with_axes(outcomes: Outcomes, axes: Iterable[str]) -> Outcomes:
    """A score that only other suites have is not missing here: it does not apply."""
    own = outcomes.axes
    idle = np.full(outcomes.rows, NOT_APPLICABLE)
    return outcomes.with_columns(**{AXIS + axis: idle for axis in axes if axis not in own})


def _least_trusted(judges: Iterable[JudgeStanding | None]) -> JudgeStanding | None:
    """One judged part makes the whole so."""
    given = filter(None, judges)
    return min(given, key=lambda judge: _LEAST_TRUSTED_FIRST.index(judge.standing), default=None)
