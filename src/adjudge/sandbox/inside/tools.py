"""Keeps a program from swapping the functions with which the tests check it."""

import builtins
import sys
from opcode import opmap
from types import FunctionType
from typing import Any

from .protocol import GIVEN

# The functions below get their own copy, since a program can change the real ones.
globals()["__builtins__"] = dict(vars(builtins))

_STORE_GLOBAL = opmap["STORE_GLOBAL"]


def library_functions(paths: tuple[str, ...]) -> dict[str, object]:
    """What each dotted name stands for now, of those that are functions or classes."""
    # A bound method is a new object on each use, so a change in it could not be told.
    found = {path: _look_up(path) for path in paths}
    return {path: one for path, one in found.items() if callable(one) and one is _look_up(path)}


def replaced(functions: dict[str, object]) -> str | None:
    return next((path for path, found in functions.items() if _look_up(path) is not found), None)


def sheltered(helper: Any, names: dict[str, Any]) -> Any:
    """`helper`, finding its global names in `names` and not among the program's."""
    if type(helper) is not FunctionType or helper.__code__.co_filename != GIVEN:
        return helper
    if _STORE_GLOBAL in helper.__code__.co_code[::2] or helper.__closure__:
        return helper  # It shares state with the program.
    twin = FunctionType(helper.__code__, {"__builtins__": names}, None, helper.__defaults__)
    twin.__kwdefaults__, twin.__dict__ = helper.__kwdefaults__, helper.__dict__
    return twin


def _look_up(path: str) -> object:
    module, *attributes = path.split(".")
    try:
        found = __import__(module)
        for name in attributes:
            module += f".{name}"
            if not hasattr(found, name) and module not in sys.modules:
                __import__(module)
            found = getattr(found, name)
    except Exception:
        return None  # The tests will say so themselves.
    return found
