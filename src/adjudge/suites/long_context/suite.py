"""What the long-context suites share: small items, whose prompts are built only when asked."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import structs

from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.core.notices import Notice
from adjudge.core.results import SystemResults
from adjudge.files.cells import as_number
from adjudge.suites.long_context.truncation import length_notices
from adjudge.suites.suite import Suite

# "0,50,100" on the command line; in Python, also a list or a single number.
Numbers = str | float | list[float]
_SCALED = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([kKM])")


class LongContext(Suite):
    """`context(item)` is the long text, which comes before the question in `{input}`."""

    def __init__(
        self,
        name: str,
        items: Iterable[Item],
        context: Callable[[Item], str],
        *,
        along: str,
        **settings: Any,
    ) -> None:
        super().__init__(name, items, **settings)
        self._context = context
        self.along = along
        self.whole_clusters = True

    def prompt(self, item: Item) -> str:
        text = f"{self._context(item)}\n\nQuestion: {item.input}"
        return super().prompt(structs.replace(item, input=text))

    def cautions(self, system: SystemResults) -> list[Notice]:
        cautions = length_notices(system)
        answered = [outcome for outcome in system.every_outcome() if outcome.score is not None]
        if answered and not any(outcome.input_tokens for outcome in answered):
            text = (
                f"{system.name}: it reports no token counts, so lengths are only "
                "estimates, and shortened prompts would go unnoticed"
            )
            cautions.append(Notice("no-token-counts", text))
        return cautions


def as_amount(text: str) -> float | None:
    """A length or a depth: `25%` is 25, `8k` is 8,000 and `1M` a million. Raises ValueError."""
    if scaled := _SCALED.fullmatch(text.strip()):
        return float(scaled[1] + ("e6" if scaled[2] == "M" else "e3"))
    return as_number(text.strip().removesuffix("%"))


def whole_numbers(option: str, given: Numbers, least: int, most: int) -> list[int]:
    """The distinct numbers in `given`, in order."""
    parts = given if isinstance(given, list) else str(given).replace(",", " ").split()
    numbers = set()
    for part in parts or [""]:
        try:
            number = as_amount(str(part))
        except ValueError:
            number = None
        if number is None or number % 1 or not least <= number <= most:
            raise InputError(
                f"the option {option} takes whole numbers from {least:,} to {most:,}, "
                f"separated by commas, not {part!r}"
            )
        numbers.add(int(number))
    return sorted(numbers)
