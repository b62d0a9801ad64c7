"""Parses one formula into a SymPy expression.

Expressions are built from tokens by calling SymPy's constructors, so no text is ever evaluated as
Python. A formula is read whole or not at all.
"""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import sympy

Expression = Any

_MOST_BITS = 200_000
_LARGEST_FACTORIAL = 10_000
_HIGHEST_DEGREE = 1_000
_TOKEN = re.compile(
    r"\d*\.\d*\\overline\{\d+\}|\d+\.\d+|\.?\d+|\\(?:begin|end|mathbb)\{\w+\}|\\[A-Za-z]+|\\.|\S"
)
_NUMERAL = re.compile(r"(\d*)(?:\.(\d*)(?:\\overline\{(\d+)\})?)?")
_CONSTANTS = {r"\pi": sympy.pi, r"\infty": sympy.oo, "i": sympy.I, "e": sympy.E}
_GREEK = re.compile(
    r"\\(?:var)?(?:alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma"
    r"|tau|phi|chi|psi|omega|ell)",
    re.IGNORECASE,
)
_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc")
_FUNCTIONS: dict[str, Callable[[Expression], Expression]] = (
    {f"\\{name}": getattr(sympy, name) for name in (*_CIRCULAR, "sinh", "cosh", "tanh")}
    | {f"\\arc{name}": getattr(sympy, f"a{name}") for name in _CIRCULAR}
    | {r"\ln": sympy.log, r"\log": sympy.log, r"\exp": lambda value: _power(sympy.E, value)}
)
_ENCLOSURES: dict[str, tuple[str, Callable[[Expression], Expression]]] = {
    "(": (")", lambda value: value),
    "[": ("]", lambda value: value),
    "{": ("}", lambda value: value),
    "|": ("|", sympy.Abs),
    r"\lfloor": (r"\rfloor", sympy.floor),
    r"\lceil": (r"\rceil", sympy.ceiling),
}
_ENDS_PRODUCT = {"", "+", "-", ")", "]", "}", r"\rfloor", r"\rceil", r"\choose", r"\over"}
_OPERATORS = ("*", r"\cdot", "/")


class Unreadable(ValueError):
    """The text is not mathematics that this parser knows."""


class Huge(sympy.Symbol):  # type: ignore[misc]
    """Stands for a value too large to compute, and equals only the same expression."""


def tokens_of(latex: str) -> list[str]:
    return _TOKEN.findall(latex)


def formula(tokens: Sequence[str]) -> Expression:
    parser = _Parser(tokens)
    value = parser.sum()
    parser.expect("")
    if value.has(sympy.nan, sympy.zoo):
        raise Unreadable("undefined")
    return value


class _Parser:
    def __init__(self, tokens: Sequence[str]) -> None:
        self._ahead = list(reversed(tokens))
        self._open_bars = 0
        self._open_functions = 0

    def peek(self) -> str:
        return self._ahead[-1] if self._ahead else ""

    def take(self) -> str:
        return self._ahead.pop() if self._ahead else ""

    def accept(self, *tokens: str) -> str:
        return self.take() if self.peek() in tokens else ""

    def expect(self, token: str) -> None:
        if self.take() != token:
            raise Unreadable(f"expected {token!r}")

    def sum(self) -> Expression:
        terms = [self.product()]
        while self.peek() in ("+", "-"):
            terms.append(self.product())
        value = sympy.Add(*terms)
        if self.accept(r"\over"):
            return value / self.sum()
        return _binomial(value, self.sum()) if self.accept(r"\choose") else value

    def product(self) -> Expression:
        value = self.signed()
        while not self._product_ends():
            operator = self.accept(*_OPERATORS)
            factor = self.signed() if operator else self.power()
            value = value / factor if operator == "/" else value * factor
        return value

    def _product_ends(self) -> bool:
        return self.peek() in _ENDS_PRODUCT or (self.peek() == "|" and self._open_bars > 0)

    def signed(self) -> Expression:
        if sign := self.accept("+", "-"):
            return -self.signed() if sign == "-" else self.signed()
        return self.power()

    def power(self) -> Expression:
        value = self.atom()
        while mark := self.accept("^", "!", "°", "%"):
            if mark == "^":
                value = _power(value, self.exponent())
            elif mark == "!":
                value = _factorial(value, double=bool(self.accept("!")))
            elif mark == "°" and self._open_functions:
                value = value * sympy.pi / 180
            elif mark == "%" and self.peek():
                value = value / 100
        return value

    def exponent(self) -> Expression:
        if self.accept("-"):
            return -self.exponent()
        value = self.atom(mixed=False)
        return _power(value, self.exponent()) if self.accept("^") else value

    def argument(self) -> Expression:
        """One argument of \\frac, where 34 means 3 and then 4."""
        if self.peek().isdecimal():
            digits = self.take()
            if digits[1:]:
                self._ahead.append(digits[1:])
            return sympy.Integer(int(digits[0]))
        return self.atom(mixed=False)

    def atom(self, *, mixed: bool = True) -> Expression:
        token = self.take()
        if _is_numeral(token):
            return self.number(token, mixed=mixed)
        if token in _ENCLOSURES:
            closing, function = _ENCLOSURES[token]
            self._open_bars += token == "|"
            value = self.sum()
            self._open_bars -= token == "|"
            self.expect(closing)
            return function(value)
        if token == r"\frac":
            return self.argument() / self.argument()
        if token == r"\binom":
            return _binomial(self.argument(), self.argument())
        if token == r"\sqrt":
            degree = self.atom() if self.peek() == "[" else sympy.Integer(2)
            value = self.atom(mixed=False)
            if degree.is_odd and value.is_negative:
                return -_power(-value, 1 / degree)
            return _power(value, 1 / degree)
        if token in _FUNCTIONS:
            return self.call(token)
        if token in _CONSTANTS and self.peek() != "_":
            return _CONSTANTS[token]
        if token.isalpha() or _GREEK.fullmatch(token):
            index = f"_{self.argument()}" if self.accept("_") else ""
            return sympy.Symbol(token.lstrip("\\") + index, real=True)
        raise Unreadable(f"unexpected {token!r}")

    def number(self, token: str, *, mixed: bool) -> Expression:
        if _is_numeral(self.peek()):
            raise Unreadable("two numbers in a row")
        value = _numeral(token)
        following = "".join(reversed(self._ahead[-7:]))
        if mixed and token.isdecimal() and re.match(r"\\frac(?:\d\d|(?:\{\d+\}|\d){2})", following):
            before = self._ahead.copy()
            if (part := self.atom()).is_Rational and part < 1:
                return value + part
            self._ahead = before
        return value

    def call(self, name: str) -> Expression:
        base = self.argument() if name == r"\log" and self.accept("_") else sympy.Integer(10)
        exponent = self.exponent() if self.accept("^") else sympy.Integer(1)
        if exponent == -1 and name[1:] in _CIRCULAR:
            name, exponent = f"\\arc{name[1:]}", -exponent
        self._open_functions += 1
        if self.peek() in ("(", "{"):
            value = self.atom()
        else:
            value = self.signed()
            while not (self._product_ends() or self.peek() in (*_OPERATORS, *_FUNCTIONS, "(")):
                value *= self.power()
        self._open_functions -= 1
        result = sympy.log(value, base) if name == r"\log" else _FUNCTIONS[name](value)
        return _power(result, exponent)


def _is_numeral(token: str) -> bool:
    return token not in ("", ".") and _NUMERAL.fullmatch(token) is not None


def _numeral(token: str) -> Expression:
    found = _NUMERAL.fullmatch(token)
    assert found is not None
    whole, places, period = found.groups("")
    value = Fraction(int(whole + places or "0"))
    if period:
        value += Fraction(int(period), 10 ** len(period) - 1)
    return sympy.Rational(value.numerator, value.denominator * 10 ** len(places))


def _huge(operation: str, *operands: Expression) -> Expression:
    return Huge(f"{operation}({', '.join(map(str, operands))})", positive=True)


def _power(base: Expression, exponent: Expression) -> Expression:
    if base in (0, 1, -1, sympy.I, sympy.oo):
        return base**exponent
    if exponent.has(Huge):
        return _huge("power", base, exponent)
    if exponent.is_number and exponent.is_finite:
        parts = base.atoms(sympy.Rational)
        bits = max((max(abs(part.p), part.q).bit_length() for part in parts), default=2)
        most = _MOST_BITS // bits if base.is_Rational else _HIGHEST_DEGREE * 10 // bits
        if abs(exponent.evalf(15)) > most:
            return _huge("power", base, exponent)
    return base**exponent


def _factorial(value: Expression, *, double: bool = False) -> Expression:
    function = sympy.factorial2 if double else sympy.factorial
    if value.has(Huge) or (value.is_number and abs(value) > _LARGEST_FACTORIAL):
        return _huge(function.__name__, value)
    return function(value)


def _binomial(total: Expression, chosen: Expression) -> Expression:
    if chosen.is_number and abs(chosen) > _LARGEST_FACTORIAL:
        return _huge("binomial", total, chosen)
    return sympy.binomial(total, chosen)
