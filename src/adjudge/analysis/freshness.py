"""Which items are public and which are fresh, by a tag or by a date."""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime

from adjudge.analysis.pairing import item_ids
from adjudge.analysis.slicing import UNTAGGED, slices
from adjudge.core.errors import InputError
from adjudge.core.results import SystemResults

_SINCE_1970 = re.compile(r"\d{9,19}(\.\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d{1,2})(?:[-/.](\d{1,2}))?)?")
_FORMS = "write dates as 2023-09-01, or as seconds or milliseconds since 1970"


def read_cutoff(cutoff: str | date) -> date:
    try:
        return _days(str(cutoff))[0]
    except ValueError:
        raise InputError(f"--cutoff is {cutoff!r}, which is not a date; {_FORMS}") from None


def public_items(system: SystemResults, tag: str, cutoff: date | None) -> dict[str, bool]:
    """Whether each item that has the tag is public. The day of the cut-off is fresh."""
    read: Callable[[str], bool] = _named if cutoff is None else lambda text: _dated(text, cutoff)
    sides: dict[str, bool] = {}
    for value, items in slices(system, tag).items():
        try:
            if value != UNTAGGED:
                sides.update(dict.fromkeys(items, read(value.strip())))
        except ValueError as error:
            raise InputError(
                f"{system.source or system.name}, item {items[0]}: {tag!r} is {value!r}, {error}"
            ) from None
    return {item: sides[item] for item in item_ids(system) if item in sides}


def _named(value: str) -> bool:
    if value.casefold() not in ("public", "fresh"):
        raise ValueError("not `public` or `fresh`; to split at a date, add --cutoff DATE")
    return value.casefold() == "public"


def _dated(value: str, cutoff: date) -> bool:
    try:
        first, last = _days(value)
    except ValueError:
        raise ValueError(f"which is not a date; {_FORMS}") from None
    if first < cutoff <= last:
        raise ValueError("which lies on both sides of the cut-off")
    return last < cutoff


def _days(text: str) -> tuple[date, date]:
    """The first and last day that `text` can mean. Instants since 1970 are read in UTC."""
    if _SINCE_1970.fullmatch(text):
        seconds = float(text)
        while seconds > 1e11:
            seconds /= 1000
        day = datetime.fromtimestamp(seconds, UTC).date()
    elif named := _with_month_name(text):
        day = named
    elif not (parts := _YEAR_FIRST.fullmatch(text)):
        day = datetime.fromisoformat(text).date()
    elif parts[3]:
        day = date(*map(int, parts.groups()))
    else:
        year, month = int(parts[1]), int(parts[2] or 12)
        return date(year, int(parts[2] or 1), 1), date(year, month, monthrange(year, month)[1])
    return day, day


def _with_month_name(text: str) -> date | None:
    words = re.sub(r"[\s,.-]+", " ", text)
    for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    return None
