"""Items written as templates: the published values give the original, seeded ones its variants."""

import random
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction

from msgspec import structs

from adjudge.core.items import Item
from adjudge.data_contamination.variants.formulas import Value, evaluate, written
from adjudge.suites.templates import fill, placeholders

_NUMBER = r"-?\d{1,30}(?:\.\d{1,12})?"
_RANGE = re.compile(rf"({_NUMBER})\s*(?:\.\.|…)\s*({_NUMBER})(?:\s+step\s+({_NUMBER}))?")
_MOST_DRAWS = 5000


class Template:
    """`item.input` holds `{name}`s and `item.target` a formula. Faults raise ValueError."""

    def __init__(self, item: Item, values: str, original: str, require: str | None) -> None:
        self._item, self._require = item, require
        self._rules = _assignments("values", values)
        self._given = {
            name: _literal(text) for name, text in _assignments("original", original).items()
        }
        if item.choices or item.target is None:
            raise ValueError("a template needs a formula as its target, and no choices")
        drawn = [name for name, rule in self._rules.items() if _is_drawn(rule)]
        if set(drawn) != set(self._given):
            raise ValueError(f"'original' must give exactly these values: {', '.join(drawn)}")
        if unshown := [name for name in drawn if not self._is_shown(name)]:
            raise ValueError(f"the value {unshown[0]!r} changes nothing in the question")

    def original(self) -> Item:
        if (item := self._filled(self._given, random.Random(0))) is None:
            raise ValueError("the original values break 'require', or divide by zero")
        return item

    def variants(self, rng: random.Random) -> Iterator[Item]:
        """Each differs from the others, and from the original in its question and its answer."""
        original = self.original()
        seen = {original.input}
        misses = 0
        while misses < _MOST_DRAWS:
            item = self._filled({}, rng)
            if item is None or item.input in seen or item.target == original.target:
                misses += 1
            else:
                seen.add(item.input)
                misses = 0
                yield item

    def _filled(self, given: Mapping[str, Value], rng: random.Random) -> Item | None:
        values: dict[str, Value] = {}
        try:
            for name, rule in self._rules.items():
                values[name] = given[name] if name in given else _draw(rule, values, rng)
            if self._require and not evaluate(self._require, values):
                return None
            target = written(evaluate(str(self._item.target), values))
        except ZeroDivisionError:
            return None
        texts = {name: _shown(value, self._rules[name]) for name, value in values.items()}
        question = fill(self._item.input, Item(self._item.id, "", tags=texts))
        return structs.replace(self._item, input=question, target=target)

    def _is_shown(self, name: str) -> bool:
        """Whether the question shows the value, or one that is computed from it."""
        names = {name}
        for other, rule in self._rules.items():
            if not _is_drawn(rule) and names.intersection(re.findall(r"\w+", rule)):
                names.add(other)
        return bool(names & placeholders(self._item.input))


def _assignments(column: str, text: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for part in filter(str.strip, re.split(r"[;\n]", text)):
        name, _, rule = (side.strip() for side in part.partition("="))
        if not (name.isidentifier() and rule) or name in (*found, "id", "input", "choices"):
            raise ValueError(f"{column!r} holds {part.strip()!r}; write a = ...; b = ...")
        found[name] = rule
    return found


def _is_drawn(rule: str) -> bool:
    return "|" in rule or _RANGE.fullmatch(rule) is not None


def _literal(text: str) -> Value:
    return Fraction(text) if re.fullmatch(rf"{_NUMBER}|-?\.\d{{1,12}}", text) else text


def _decimals(span: re.Match[str]) -> int:
    return max(len(end.partition(".")[2]) for end in (span[1], span[2]))


def _shown(value: Value, rule: str) -> str:
    """A price from 0.50..2.00 is 1.50, not 1.5."""
    whole, point, part = written(value).partition(".")
    span = _RANGE.fullmatch(rule)
    return whole + point + (part.ljust(_decimals(span), "0") if span and point else part)


def _draw(rule: str, earlier: Mapping[str, Value], rng: random.Random) -> Value:
    if "|" in rule:
        return _literal(rng.choice(rule.split("|")).strip())
    if not (span := _RANGE.fullmatch(rule)):
        return evaluate(rule, earlier)
    low, high = Fraction(span[1]), Fraction(span[2])
    step = Fraction(span[3]) if span[3] else Fraction(1, 10 ** _decimals(span))
    if low > high or step <= 0:
        raise ValueError(f"the range {rule!r} is empty")
    return low + step * rng.randint(0, (high - low) // step)
