"""One system on several suites: as one set of results, or as a part for each suite."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.outcomes import AXIS, NOT_APPLICABLE, Outcomes
from adjudge.core.results import ItemInfo, ItemText, Joined, SystemResults

Value = TypeVar("Value")
_OWN_FIELDS = ("scale", "pass_mark", "scorer", "judge", "not_attempted", "settings")
_LEAST_TRUSTED_FIRST = ("failed", "unchecked", "validated")


def join_suites(
    parts: Sequence[SystemResults], tag: str, prefixed: bool, *, share_clusters: bool = False
) -> SystemResults:
    """One system with every part's items, tagged by their suite, and named by it if `prefixed`.

    With `share_clusters`, clusters of one name are one unit, whichever suites they are in.
    """
    prefixes = [(_prefix(part.suite, prefixed), part) for part in parts]
    axes = dict.fromkeys(axis for part in parts for axis in part.outcomes.axes)
    joined = replace(
        parts[0],
        suite=None,
        scale=parts[0].scale if len({part.scale for part in parts}) == 1 else None,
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
                cluster = info.cluster and ("" if share_clusters else prefix) + info.cluster
                tagged[id(info)] = structs.replace(info, cluster=cluster, tags=tags)
            joined.items[prefix + item] = tagged[id(info)]
            homes[prefix + item] = part, item
        joined.pending |= {prefix + item: left for item, left in part.pending.items()}
        joined.earlier_failures |= {prefix + item: n for item, n in part.earlier_failures.items()}
        joined.settings = part.settings | joined.settings
        joined.axis_judges = part.axis_judges | joined.axis_judges

    def text(item: str) -> ItemText | None:
        return homes[item][0].text(homes[item][1]) if item in homes else None

    joined.text = text
    own = {part.suite or "none": _own_fields(part) for part in parts}
    joined.joined = Joined(tag, prefixed, own, _own_fields(joined))
    return joined


def split_suites(system: SystemResults) -> list[SystemResults]:
    """The parts of a system that `join_suites` made. Any other system is its own only part."""
    if system.joined is None:
        return [system]
    ids = defaultdict(list)
    for item, info in system.items.items():
        ids[info.tags[system.joined.tag]].append(item)
    return [_part(system, system.joined, suite, items) for suite, items in ids.items()]


def _own_fields(system: SystemResults) -> dict[str, Any]:
    return {name: getattr(system, name) for name in _OWN_FIELDS}


def _part(system: SystemResults, joined: Joined, suite: str, items: list[str]) -> SystemResults:
    prefix = _prefix(suite, joined.prefixed)
    # What was chosen after the join, such as another score, holds for every part.
    changed = {name for name, now in _own_fields(system).items() if now != joined.whole[name]}
    changed |= {"judge"} if "scorer" in changed else set()
    restored = {name: own for name, own in joined.parts[suite].items() if name not in changed}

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
        items={item: _unprefixed(info, prefix) for item, info in own(system.items).items()},
        pending=own(system.pending),
        earlier_failures=own(system.earlier_failures),
        text=text,
        **restored,
    )


def _unprefixed(info: ItemInfo, prefix: str) -> ItemInfo:
    return (
        structs.replace(info, cluster=info.cluster.removeprefix(prefix)) if info.cluster else info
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
