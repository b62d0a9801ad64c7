"""The text of the items to look for."""

from collections.abc import Mapping, Sequence

from adjudge.analysis.pairing import info_of, item_ids
from adjudge.core.errors import InputError, some
from adjudge.core.items import Item, question_hash
from adjudge.core.results import SystemResults
from adjudge.core.text import count
from adjudge.suites.suite import Suite


def questions_of(
    systems: Sequence[SystemResults], suite: Suite | None, only: Mapping[str, str]
) -> list[Item]:
    """The systems' items; without systems, those of the suite that have the tags in `only`."""
    if suite is not None and not systems:
        wanted = {(tag, str(value)) for tag, value in only.items()}
        if not (items := [item for item in suite.items if wanted <= item.tags.items()]):
            raise InputError(f"{suite.name}: no item has the tags that --only asks for")
        return items
    known = {item.id: item for item in suite.items} if suite else {}
    found: dict[str, Item] = {}
    for system in systems:
        missing = []
        for item_id in item_ids(system):
            item = found.get(item_id) or known.get(item_id)
            if item is None and suite is None and (text := system.text(item_id)) and text.input:
                item = Item(item_id, text.input, choices=text.choices)
            if item is None:
                missing.append(item_id)
                continue
            if info_of(system, item_id).question_hash not in (None, question_hash(item.input)):
                where = f"in {suite.name}" if suite else "for an earlier system"
                raise InputError(f"{system.name!r}: its item {item_id} is another question {where}")
            found[item_id] = item
        if missing:
            which = f"{count(len(missing), 'item')} of {system.name!r} ({some(missing)})"
            if suite:
                raise InputError(f"{suite.name} lacks {which}")
            raise InputError(f"the results lack the text of {which}; name its source with --suite")
    return list(found.values())
