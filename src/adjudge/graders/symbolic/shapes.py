"""Parses an answer that holds several formulas: lists, sets, tuples, intervals and relations."""

import itertools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy

from adjudge.graders.symbolic.formulas import Unreadable, formula, tokens_of

Tokens = Sequence[str]
Value = Any  # A SymPy expression or a Shape.

_OPENING = {"(", "[", "{", r"\{", r"\langle", r"\lfloor", r"\lceil"}
_CLOSING = {")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil"}
_MIRRORED = {">": "<", r"\ge": r"\le"}
_RELATIONS = ("=", "<", ">", r"\le", r"\ge", r"\ne", r"\in")
_NAME = re.compile(r"(?:[A-Za-z]{1,3}|\\[a-zA-Z]+)(?:_\{?\w+\}?)?(?:\([a-z\d,]+\))?|\([a-z,]+\)")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d)")
_REAL_VARIABLE = re.compile(r"[a-z](?:\\in\\mathbb\{R\})?")
_MOST_SIGNS = 4

UNORDERED = ("list", "set", "union")


class Shape(NamedTuple):
    """`kind` is one of UNORDERED, a pair of brackets, a relation, or a word such as "matrix".

    A "named" value (x = 5) or a "reported" one (x + y = 5) holds the value and then the equation.
    `variable` is the one that a set was said to hold, as x is in x > 3.
    """

    kind: str
    items: tuple[Value, ...]
    variable: Value = None


def variables_of(values: Sequence[Value]) -> set[Value]:
    return {value.variable for value in values if isinstance(value, Shape)} - {None}


def readings(latex: str) -> list[Value]:
    """What `latex` may mean, likeliest first: 1,234 is a number, or else a list of two."""
    texts = [latex]
    if _GROUPED.search(latex) and latex[0] not in "([":
        joined = _GROUPED.sub(lambda found: found[0].replace(",", ""), latex)
        texts = [joined] if ",0" in latex else [joined, latex]
    return [_answer(tokens_of(text)) for text in texts]


_REALS = Shape("()", (-sympy.oo, sympy.oo))


def _answer(tokens: Tokens) -> Value:
    if tokens[:1] == ["{"] and len(_split(tokens, ",")) == 1 and len(_split(tokens[1:-1], ",")) > 1:
        return Shape("set", _members(tokens[1:-1]))  # Braces that lack their backslashes.
    items = _members(tokens)
    if len(items) == 1:
        return items[0]
    variables = variables_of(items)
    if r"\lor" in tokens and all(map(_is_interval, items)) and len(variables) < 2:
        return _union(items)._replace(variable=next(iter(variables), None))
    return Shape("list", items)


def _members(tokens: Tokens) -> tuple[Value, ...]:
    parts = _split(tokens, ",", r"\lor")
    return tuple(_relation(signed) for part in parts for signed in _each_sign(part))


def _each_sign(tokens: Tokens) -> list[Tokens]:
    """`tokens` once for each way of reading its ± signs. With a ∓, all signs move together."""
    places = [index for index, token in enumerate(tokens) if token in (r"\pm", r"\mp")]
    if not places or r"\{" in tokens:
        return [tokens]
    if r"\mp" in tokens:
        ways = [{r"\pm": "+", r"\mp": "-"}, {r"\pm": "-", r"\mp": "+"}]
        return [[way.get(token, token) for token in tokens] for way in ways]
    if len(places) > _MOST_SIGNS:
        raise Unreadable("too many signs")
    choices = itertools.product("+-", repeat=len(places))
    signs = [dict(zip(places, choice, strict=True)) for choice in choices]
    return [[sign.get(index, token) for index, token in enumerate(tokens)] for sign in signs]


def _relation(tokens: Tokens) -> Value:
    sides = _split(tokens, *_RELATIONS)
    if len(sides) == 1:
        return _collection(tokens)
    signs = [tokens[end - 1] for end in itertools.accumulate(len(s) + 1 for s in sides[:-1])]
    is_named = _NAME.fullmatch("".join(sides[0])) is not None
    if signs == [r"\in"] and is_named:
        return _holding(sides[0], _collection(sides[1]))
    if set(signs) == {"="}:
        return _equation(sides, is_named=is_named)
    values = [formula(side) for side in sides]
    if all(sign in _MIRRORED for sign in signs):
        signs, values = [_MIRRORED[sign] for sign in reversed(signs)], values[::-1]
    if all(sign in ("<", r"\le") for sign in signs) and (interval := _interval(signs, values)):
        return interval
    if signs == [r"\ne"] and values[0].is_Symbol and values[1].is_comparable:
        return _without(_REALS, Shape("set", (values[1],)))._replace(variable=values[0])
    if len(signs) > 1:
        return Shape(" ".join(signs) + " chain", tuple(values))
    return Shape(signs[0], (values[0] - values[1],))


def _holding(name: Tokens, value: Value) -> Value:
    if not isinstance(value, Shape) or "(" in name:
        return value
    try:
        return value._replace(variable=formula(name))
    except Unreadable:
        return value


def _equation(sides: list[Tokens], *, is_named: bool) -> Value:
    value = _collection(sides[-1])
    if isinstance(value, Shape):
        return value
    try:
        first = formula(sides[0])
    except Unreadable:  # A description of what was asked for, such as a sum or a maximum.
        return value
    if first.is_number and value.is_number:  # Working, as in 3 + 4 = 7.
        return value
    equation = Shape("=", (first - value,))
    if is_named:
        return Shape("named", (value, equation))
    # x + y = 7 may report a sum, but 2x = 10 and x + y = 0 are still to be solved.
    is_unsolved = value == 0 or (len(first.free_symbols) < 2 and first.is_polynomial())
    if is_unsolved or first.free_symbols & value.free_symbols:
        return equation
    return Shape("reported", (value, equation))


def _interval(signs: list[str], values: list[Value]) -> Shape | None:
    """The interval that an ascending inequality in one bare variable describes."""
    if len(values) == 2 and values[0].is_Symbol:
        signs, values = ["<", *signs], [-sympy.oo, *values]
    elif len(values) == 2:
        signs, values = [*signs, "<"], [*values, sympy.oo]
    if len(values) != 3 or not (
        values[1].is_Symbol and values[0].is_number and values[2].is_number
    ):
        return None
    brackets = ("(" if signs[0] == "<" else "[") + (")" if signs[1] == "<" else "]")
    return Shape(brackets, (values[0], values[2]), values[1])


def _is_interval(value: Value) -> bool:
    return isinstance(value, Shape) and value.kind in ("()", "[]", "[)", "(]")


def _union(parts: Sequence[Value]) -> Shape:
    regions = list(map(_region, parts))
    return Shape("union", tuple(parts)) if None in regions else _shape_of(sympy.Union(*regions))


def _without(whole: Value, part: Value) -> Shape:
    regions = _region(whole), _region(part)
    if None in regions:
        raise Unreadable("not sets of real numbers")
    return _shape_of(sympy.Complement(*regions))


def _region(value: Value) -> Value | None:
    """`value` as a SymPy set, if it is a set of known real numbers."""
    if not isinstance(value, Shape):
        return None
    if value.kind == "union":
        parts = list(map(_region, value.items))
        return None if None in parts else sympy.Union(*parts)
    if not all(getattr(item, "is_comparable", False) for item in value.items):
        return None
    if _is_interval(value) and len(value.items) == 2 and value.items[0] < value.items[1]:
        return sympy.Interval(*value.items, value.kind[0] == "(", value.kind[1] == ")")
    return sympy.FiniteSet(*value.items) if value.kind == "set" else None


def _shape_of(region: Value) -> Shape:
    if isinstance(region, sympy.Union):
        return Shape("union", tuple(map(_shape_of, region.args)))
    if isinstance(region, sympy.Interval):
        brackets = ("(" if region.left_open else "[") + (")" if region.right_open else "]")
        return Shape(brackets, (region.start, region.end))
    if isinstance(region, sympy.FiniteSet) or region is sympy.EmptySet:
        return Shape("set", region.args)
    raise Unreadable("ends that cannot be put in order")


def _built_set(tokens: Tokens) -> Value | None:
    """What the inside of {x | x > 3} describes."""
    name, *condition = _split(tokens, r"\mid", "|", ":")
    if len(condition) != 1 or not _REAL_VARIABLE.fullmatch("".join(name)):
        return None
    described = _answer(condition[0])
    if _region(described) is None:
        raise Unreadable("a condition that is not an interval")
    return described._replace(variable=None)  # Here its name means nothing.


def _collection(tokens: Tokens) -> Value:
    if not tokens:
        raise Unreadable("nothing")
    if len(parts := _split(tokens, r"\cup")) > 1:
        return _union(list(map(_collection, parts)))
    if len(parts := _split(tokens, r"\setminus")) == 2:
        return _without(*map(_collection, parts))
    if len(parts := _split(tokens, ":")) > 1:
        return Shape("ratio", tuple(map(_collection, parts)))
    first, inner, last = tokens[0], tokens[1:-1], tokens[-1]
    if list(tokens) in ([r"\emptyset"], [r"\{", r"\}"]):
        return Shape("set", ())
    if list(tokens) == [r"\mathbb{R}"]:
        return _REALS
    if (first, last) == (r"\{", r"\}"):
        return _built_set(inner) or Shape("set", _members(inner))
    if last in (r"\end{pmatrix}", r"\end{bmatrix}", r"\end{matrix}"):
        start = tokens.index(last.replace("end", "begin"))
        return _matrix(tokens[start + 1 : -1], formula([*tokens[:start], "(", "1", ")"]))
    is_bracketed = first in ("(", "[", r"\langle") and last in (")", "]", r"\rangle")
    if is_bracketed and len(parts := _split(inner, ",")) > 1:
        brackets = "()" if first == r"\langle" or len(parts) > 2 else first + last
        return Shape(brackets, tuple(map(_collection, parts)))
    return formula(tokens)


def _matrix(tokens: Tokens, factor: Value) -> Shape:
    lines = [_split(line, "&") for line in _split(tokens, r"\cr") if line]
    rows = [tuple(factor * formula(cell) for cell in line) for line in lines]
    if all(len(row) == 1 for row in rows):
        return Shape("vector", tuple(row[0] for row in rows))
    return Shape("matrix", tuple(Shape("()", row) for row in rows))


def _split(tokens: Tokens, *separators: str) -> list[Tokens]:
    """`tokens` cut at each separator that is outside all brackets."""
    parts: list[Tokens] = []
    start = depth = 0
    for index, token in enumerate(tokens):
        depth += (token in _OPENING) - (token in _CLOSING)
        if depth == 0 and token in separators:
            parts.append(tokens[start:index])
            start = index + 1
    return [*parts, tokens[start:]]
