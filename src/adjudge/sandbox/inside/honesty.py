"""Keeps values that would agree with anything out of the tests' comparisons."""

import builtins
import sys
from _weakref import CallableProxyType, ProxyType
from gc import get_referents
from types import BuiltinFunctionType, FunctionType, ModuleType, WrapperDescriptorType
from typing import Any

from .protocol import GIVEN, MODULE, PROGRAM, TESTS

# The functions below get their own copy, since a program can change the real ones.
globals()["__builtins__"] = dict(vars(builtins))

# By id, since a class can have a metaclass that claims to equal `int`.
_ATOMS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes, range, type)))
_COLLECTIONS = frozenset(map(id, (list, tuple, set, frozenset)))
_CODE = (type, ModuleType, FunctionType, BuiltinFunctionType)
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_OPERATORS = frozenset(
    [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains")]
    + [f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")]
)
_LARGE = 1000


class Referee:
    """Called on each operand in the tests. `objection` outlasts a test that catches everything."""

    def __init__(self, asked: tuple[str, ...]) -> None:
        self.objection: str | None = None
        self._asked = asked
        self._last_large: tuple[object, int] = (None, 0)

    def __call__(self, value: Any) -> Any:
        kind = type(value)
        if id(kind) in _ATOMS:
            return value
        if (id(kind) in _COLLECTIONS or kind is dict) and (size := len(value)) > _LARGE:
            # Or a loop of `assert x in result` would take quadratic time.
            if self._last_large[0] is value and self._last_large[1] == size:
                return value
            self._last_large = (value, size)
        if objection := self._search(value):
            self.objection = objection
            raise AssertionError(objection)
        return value

    def _search(self, value: object) -> str | None:
        waiting: list[Any] = [value]
        seen: dict[int, object] = {}
        while waiting:
            value = waiting.pop()
            kind = type(value)
            if id(kind) in _ATOMS or id(value) in seen:
                continue
            seen[id(value)] = value
            if id(kind) in _COLLECTIONS:
                if not _ATOMS.issuperset(map(id, map(type, value))):
                    waiting += value
            elif kind is dict:
                waiting += (*value, *value.values())
            elif not self._is_the_tests_own(value):
                if objection := self._object_to(value):
                    return objection
                if not issubclass(kind, _CODE):
                    waiting += _parts(value)
        return None

    def _is_the_tests_own(self, value: object) -> bool:
        """Tests may use wildcards of their own."""
        if "ANY" in self._asked and value is getattr(sys.modules.get("unittest.mock"), "ANY", None):
            return True
        return _author(type(value).__eq__) == TESTS

    def _object_to(self, value: object) -> str | None:
        kind = type(value)
        if _equals_a_stranger(value):
            return f"an object of class {kind.__name__} claims to equal anything"
        if kind is ProxyType or kind is CallableProxyType:
            return "a weak proxy hides the object that the test would compare"
        if kind.__name__ in self._asked:
            return None
        for base in kind.__mro__:
            for name in sorted(_OPERATORS.intersection(vars(base))):
                if base.__name__ not in self._asked and _is_the_programs(base, name):
                    return f"an object of class {kind.__name__} brings its own {name} to the test"
        return None


def _equals_a_stranger(value: object) -> bool:
    try:
        return bool(value == object())
    except Exception:
        return False


def _is_the_programs(kind: type, operator: str) -> bool:
    method = vars(kind)[operator]
    if type(method) is WrapperDescriptorType:
        return method.__objclass__ is not kind
    if _author(method) in (GIVEN, TESTS):
        return False
    if _author(method) == PROGRAM:
        return True
    if "__dataclass_fields__" in vars(kind) and _author(method) == "<string>":
        return False
    library = None if kind.__module__ == MODULE else sys.modules.get(kind.__module__)
    return getattr(library, kind.__name__, None) is not kind


def _author(method: object) -> str | None:
    return method.__code__.co_filename if type(method) is FunctionType else None


def _parts(value: Any) -> list[object]:
    """What `value` holds that its comparisons could consult."""
    kind: Any = type(value)
    if kind.__eq__ is object.__eq__ and not hasattr(kind, "__contains__"):
        return []
    if kind.__module__ == "numpy" and getattr(value, "dtype", None) == "object":
        return [value.tolist()]  # Arrays do not tell the garbage collector what they hold.
    return get_referents(value)
