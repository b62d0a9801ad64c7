"""Picks the items that have certain values of their tags."""

from collections.abc import Mapping, Sequence
from typing import Any

from adjudge.core.errors import InputError, unknown
from adjudge.core.invocation import option_name
from adjudge.core.items import Item
from adjudge.files.table_reader import folded
from adjudge.suites.templates import spelt_as_in


def wanted_tags(where: str | Sequence[str] | Mapping[str, Any] | None) -> dict[str, list[str]]:
    """The values that each tag may have."""
    wanted: dict[str, list[str]] = {}
    if isinstance(where, Mapping):
        for tag, given in where.items():
            values = given if isinstance(given, list | tuple | set) else [given]
            wanted[str(tag)] = [str(value).strip() for value in values]
        return wanted
    for text in [where] if isinstance(where, str) else where or ():
        tag, equals, value = str(text).partition("=")
        if not (equals and tag.strip()):
            raise InputError(f"{option_name('where')} takes TAG=VALUE, not {text!r}")
        wanted.setdefault(tag.strip(), []).append(value.strip())
    return wanted


def items_where(items: Sequence[Item], wanted: Mapping[str, list[str]]) -> Sequence[Item]:
    """A value matches in any letter case, since people type `Test` in one row and `test` below."""
    kept = items
    for tag, values in wanted.items():
        present = dict.fromkeys(filter(None, (_value(item, tag) for item in items)))
        if not present:
            tags = sorted({name for item in items for name in item.tags})
            raise InputError(f"{option_name('where')}: {unknown('tag', tag, tags)}")
        allowed = {value.casefold() for value in values}
        for value in values:
            if value.casefold() not in map(str.casefold, present):
                raise InputError(f"{option_name('where')}: {unknown(tag, value, present)}")
        kept = [item for item in kept if _value(item, tag).casefold() in allowed]
    if not kept:
        raise InputError(f"{option_name('where')}: no item has {described(wanted)}")
    return kept


def has_values(items: Sequence[Item], tag: str) -> bool:
    return any(_value(item, tag) for item in items)


def described(wanted: Mapping[str, list[str]]) -> str:
    return " and ".join(f"{tag}={' or '.join(values)}" for tag, values in wanted.items())


def _value(item: Item, tag: str) -> str:
    fields = {"cluster": item.cluster, "target": item.target, "id": item.id}
    return (item.tags.get(spelt_as_in(tag, item.tags)) or fields.get(folded(tag)) or "").strip()
