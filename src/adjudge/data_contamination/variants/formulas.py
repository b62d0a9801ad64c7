"""Exact arithmetic for item templates. Nothing in a formula is run as code."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from adjudge.core.errors import unknown
from adjudge.core.text import one_line
from adjudge.graders.extraction.numerals import spelt

Value = Fraction | str

_MOST_BITS = 4096
_LONGEST_FORMULA = 500
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as at school."""
    unit = _power(Fraction(10), places)
    return math.floor(abs(value) * unit + Fraction(1, 2)) / unit * (-1 if value < 0 else 1)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "max": max,
    "min": min,
    "round": _round,
}


def evaluate(formula: str, values: Mapping[str, Value]) -> Value:
    """Raises ValueError for a formula that is wrong, and ZeroDivisionError."""
    try:
        return _value(_parsed(formula), values)
    except (SyntaxError, TypeError, RecursionError):
        raise ValueError(f"{one_line(formula, 60)!r} is not arithmetic on numbers") from None


def written(value: Value) -> str:
    """`12`, `2.5`, or `1/3` where no decimal is exact."""
    return value if isinstance(value, str) else spelt(value)


@lru_cache(maxsize=256)
def _parsed(formula: str) -> ast.expr:
    if len(formula) > _LONGEST_FORMULA:
        raise SyntaxError
    # As people type formulas: "=" first in a spreadsheet, braces as in the question, and ^.
    python = formula.strip().removeprefix("=").replace("^", "**")
    return ast.parse(python.translate(str.maketrans("{}×÷−", "()*/-")).strip(), mode="eval").body


def _value(node: ast.expr, values: Mapping[str, Value]) -> Value:
    def number(part: ast.expr) -> Fraction:
        if isinstance(found := _value(part, values), str):
            raise ValueError(f"the value {found!r} is not a plain number, such as 1200 or 0.5")
        return found

    match node:
        case ast.Name(name):
            if name not in values:
                raise unknown("value", name, values)
            return values[name]
        case ast.Constant(int() | float() as constant):
            result = Fraction(str(constant))
        case ast.BinOp(left, ast.Pow(), right):
            result = _power(number(left), number(right))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](number(left), number(right))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](number(operand))
        case ast.BoolOp(op, parts):
            result = Fraction((all if isinstance(op, ast.And) else any)(map(number, parts)))
        case ast.Compare(left, ops, rest) if all(type(op) in _OPERATORS for op in ops):
            sides = [_value(side, values) for side in (left, *rest)]
            tests = zip(ops, sides, sides[1:], strict=False)
            result = Fraction(all(_OPERATORS[type(op)](a, b) for op, a, b in tests))
        case ast.IfExp(test, body, otherwise):
            return _value(body if number(test) else otherwise, values)
        case ast.Call(ast.Name(name), arguments, []):
            if name not in _FUNCTIONS:
                raise unknown("function", name, _FUNCTIONS)
            result = _FUNCTIONS[name](*map(number, arguments))
        case _:
            raise SyntaxError
    if _bits(result := Fraction(result)) > _MOST_BITS:
        raise ValueError("a number is too large")
    return result


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1:
        raise ValueError("a power must be a whole number")
    if _bits(base) * abs(exponent) > _MOST_BITS:
        raise ValueError("a number is too large")
    return base ** int(exponent)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())
