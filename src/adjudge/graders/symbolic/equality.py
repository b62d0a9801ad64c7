"""Decides whether two answers mean the same. Numbers can refute that; only algebra can prove it."""

import functools
from collections.abc import Sequence
from fractions import Fraction

import sympy
from sympy.core.evalf import PrecisionExhausted
from sympy.polys.polyerrors import BasePolynomialError

from adjudge.core.hashing import digest
from adjudge.graders.extraction.numerals import spelt
from adjudge.graders.symbolic.formulas import Expression, Huge
from adjudge.graders.symbolic.shapes import UNORDERED, Shape, Value, variables_of

_LONGEST_SPELLING = 200
_WITH_A_VALUE = {"named", "reported"}
_PROOFS = (
    sympy.expand,
    lambda value: sympy.expand(sympy.radsimp(sympy.sqrtdenest(value))),
    lambda value: sympy.cancel(sympy.expand_log(value, factor=True)),
    sympy.simplify,
    lambda value: sympy.simplify(sympy.expand(value.rewrite(sympy.exp))),
    lambda value: sympy.simplify(sympy.expand_complex(value)),
)


class Undecided(Exception):
    """The values agree wherever they were computed, but no proof was found."""


def same(answer: Value, target: Value) -> bool:
    kinds = _kind(answer), _kind(target)
    if len(variables_of((answer, target))) > 1:
        return False
    if kinds[1] == "reported":
        return same(answer, target.items[1])
    if set(kinds) & _WITH_A_VALUE and not set(kinds) & set(UNORDERED):
        # Against another equation, x = 5 is an equation; against anything else it is 5.
        part = 1 if set(kinds) <= {*_WITH_A_VALUE, "="} else 0
        return same(*(v.items[part] if _kind(v) in _WITH_A_VALUE else v for v in (answer, target)))
    if kinds == (None, None):
        return _same_value(answer, target)
    if set(kinds) & {"list", "set"}:
        return _same_members(answer, target)
    if kinds[0] != kinds[1] and set(kinds) != {"vector", "()"}:
        return False
    if kinds[0] in ("=", r"\ne", "<", r"\le"):
        return _same_relation(kinds[0], answer.items[0], target.items[0])
    if kinds[0] == "union":
        return _same_in_any_order(answer.items, target.items)
    return _same_in_order(answer.items, target.items)


def spelling(value: Value) -> str:
    """Text that is alike for equal values, as far as expanding them shows."""
    text = _spelling(value)
    return text if len(text) <= _LONGEST_SPELLING else f"{text[:60]}… ({digest(text)})"


def _spelling(value: Value) -> str:
    if not isinstance(value, Shape):
        if value.is_number and sympy.count_ops(value) < 30:
            value = sympy.radsimp(value)
        if all(
            not power.exp.is_Rational or abs(power.exp) < 13 for power in value.atoms(sympy.Pow)
        ):
            value = sympy.expand(value)
        return spelt(Fraction(value.p, value.q)) if value.is_Rational else str(value)
    if value.kind in _WITH_A_VALUE:
        return _spelling(value.items[0])
    items = [
        f"{{{_spelling(item)}}}" if _kind(item) == "set" else _spelling(item)
        for item in value.items
    ]
    if value.kind in UNORDERED:
        return (" ∪ " if value.kind == "union" else ", ").join(sorted(set(items))) or "{}"
    if value.kind in ("=", r"\ne", "<", r"\le"):
        return f"{items[0]} {value.kind} 0"
    brackets = value.kind if len(value.kind) == 2 else "()"
    return brackets[0] + ", ".join(items) + brackets[1]


def _kind(value: Value) -> str | None:
    return value.kind if isinstance(value, Shape) else None


def _same_members(answer: Value, target: Value) -> bool:
    lacks_brackets = _kind(answer) == "list" and _kind(target) == "()"
    if lacks_brackets and _same_in_order(answer.items, target.items):
        return True
    said, wanted = (v.items if _kind(v) in ("list", "set") else (v,) for v in (answer, target))
    if _kind(answer) == _kind(target) == "list" and any(
        _count(value, said) < _count(value, wanted) for value in wanted
    ):
        return False  # A repeated root was left out.
    return _same_in_any_order(said, wanted)


def _same_part(said: Value, wanted: Value) -> bool:
    """A whole answer may leave out a set's braces, but inside one, {2} is not 2."""
    return (_kind(said) == "set") == (_kind(wanted) == "set") and same(said, wanted)


def _count(value: Value, among: Sequence[Value]) -> int:
    return sum(_same_part(other, value) for other in among)


def _same_in_any_order(said: Sequence[Value], wanted: Sequence[Value]) -> bool:
    nothing_missing = all(any(_same_part(one, other) for one in said) for other in wanted)
    return nothing_missing and all(any(_same_part(one, other) for other in wanted) for one in said)


def _same_in_order(said: Sequence[Value], wanted: Sequence[Value]) -> bool:
    return len(said) == len(wanted) and all(map(_same_part, said, wanted))


def _same_relation(sign: str, first: Expression, second: Expression) -> bool:
    """Whether `first` and `second`, each compared with 0, differ only by a constant factor."""
    if first == 0 or second == 0:
        return bool(first == second)
    factor = sympy.simplify(first / second)
    if not factor.is_number:
        return False
    return bool(factor.is_positive if sign in ("<", r"\le") else factor.is_zero is False)


@functools.lru_cache(maxsize=4096)
def _same_value(first: Expression, second: Expression) -> bool:
    if first == second:
        return True
    if first.has(sympy.oo, -sympy.oo) or second.has(sympy.oo, -sympy.oo):
        return False
    difference = first - second
    if difference.is_Rational:
        return bool(difference == 0)
    if difference.has(Huge):
        if first.has(Huge) and second.has(Huge):
            raise Undecided
        return False
    if _is_somewhere_nonzero(difference):
        return False
    if any(prove(difference) == 0 for prove in _PROOFS) or _is_algebraic_zero(difference):
        return True
    raise Undecided


def _is_somewhere_nonzero(value: Expression) -> bool:
    symbols = sorted(value.free_symbols, key=str)
    for start in (7, 23, -11) if symbols else (0,):
        point = {
            symbol: sympy.Rational(start * sympy.prime(index + 3), 17 + 2 * index)
            for index, symbol in enumerate(symbols)
        }
        try:
            # `strict` raises unless the digits are significant, so cancellation is not misread.
            size = sympy.N(value.subs(point), 15, strict=True, maxn=300)
        except (PrecisionExhausted, ValueError, TypeError):
            continue
        if size.is_finite and size.is_zero is False:
            return True
    return False


def _is_algebraic_zero(value: Expression) -> bool:
    try:
        return bool(value.is_number and sympy.minimal_polynomial(value).is_Symbol)
    except (BasePolynomialError, NotImplementedError):
        return False
