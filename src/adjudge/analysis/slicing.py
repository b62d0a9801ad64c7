"""Groups items by the value of a tag."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace

from adjudge.analysis.pairing import Pairing, info_of, item_ids
from adjudge.core.errors import unknown
from adjudge.core.results import ItemInfo, SystemResults
from adjudge.files.table_reader import folded

UNTAGGED = "(none)"


def slices(
    system: SystemResults, tag: str, items: Sequence[str] | None = None
) -> dict[str, list[str]]:
    """The ids of `items`, by default all, by the tag's value, in natural order."""
    chosen = item_ids(system) if items is None else items
    return _grouped((item, value_of(info_of(system, item), tag)) for item in chosen)


def paired_slices(
    baseline: SystemResults, candidate: SystemResults, pairing: Pairing, tag: str
) -> dict[str, Pairing]:
    """The pairs by the tag's value, which either system may supply."""
    other = pairing.partners()
    groups = _grouped(
        (one, value_of(info_of(baseline, one), tag) or value_of(info_of(candidate, two), tag))
        for one, two in other.items()
    )
    return {value: Pairing(ids, [other[item] for item in ids]) for value, ids in groups.items()}


def unpaired_slices(
    baseline: SystemResults, candidate: SystemResults, pairing: Pairing, tag: str
) -> dict[str, Pairing]:
    """Each system's own items of `pairing`. For a value that only one has, the other has none."""
    ours = slices(baseline, tag, pairing.baseline)
    theirs = slices(candidate, tag, pairing.candidate)
    values = sorted(ours | theirs, key=natural_order)
    return {value: Pairing(ours.get(value, []), theirs.get(value, [])) for value in values}


def restricted(systems: Sequence[SystemResults], only: Mapping[str, str]) -> list[SystemResults]:
    """The systems on just the items that have these values of these tags."""
    for tag, value in only.items():
        check_tag(systems, tag)
        groups = [slices(system, tag) for system in systems]
        if not any(str(value) in group for group in groups):
            raise unknown(tag, str(value), {name: None for group in groups for name in group})
        kept = [set(group.get(str(value), ())) for group in groups]
        systems = list(map(on_items, systems, kept))
    return list(systems)


def on_items(system: SystemResults, items: Container[str]) -> SystemResults:
    return replace(
        system,
        outcomes=system.outcomes.only(filter(items.__contains__, system.outcomes)),
        items={item: info for item, info in system.items.items() if item in items},
        pending={item: left for item, left in system.pending.items() if item in items},
    )


def for_slices(system: SystemResults, tag: str) -> SystemResults:
    """Within one of the groups that are averaged there is nothing to average."""
    if system.average and folded(system.average.tag) == folded(tag):
        return replace(system, average=None)
    return system


def has_tag(systems: Iterable[SystemResults], tag: str) -> bool:
    return any(value_of(info, tag) for system in systems for info in system.items.values())


def check_tag(systems: Sequence[SystemResults], tag: str) -> None:
    if not has_tag(systems, tag):
        known = {name for system in systems for info in system.items.values() for name in info.tags}
        raise unknown("tag", tag, sorted(known))


def value_of(info: ItemInfo, tag: str) -> str | None:
    if tag in info.tags:
        return info.tags[tag]
    wanted = folded(tag)  # Tags keep the spelling of a table's header, which may be in any case.
    alike = (value for name, value in info.tags.items() if folded(name) == wanted)
    return next(alike, {"cluster": info.cluster, "target": info.target}.get(wanted))


def _grouped(values: Iterable[tuple[str, str | None]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for item, value in values:
        groups[value or UNTAGGED].append(item)
    return {value: groups[value] for value in sorted(groups, key=natural_order)}


def natural_order(value: str) -> tuple[bool, list[tuple[str, float]]]:
    parts = re.findall(r"(^-?[0-9]+(?:\.[0-9]+)?|[0-9]+)|([^0-9]+)", value)
    return value == UNTAGGED, [(text.casefold(), float(number or 0)) for number, text in parts]
