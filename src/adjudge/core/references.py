"""Loads the Python object that `file.py:name` or `module:name` refers to."""

import functools
import importlib
import importlib.util
import inspect
import linecache
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from adjudge.core.errors import InputError, cause_of, unknown
from adjudge.core.hashing import digest

MODULE_PREFIX = "_adjudge_"
_REFERENCE = re.compile(r"(?P<home>.+\.py|[A-Za-z_][\w.]+):(?P<name>[A-Za-z_][\w.]*)")


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def relative_to(folder: Path, reference: str) -> str:
    """`reference` with its file, if it names one, looked up from `folder`."""
    home, _, name = reference.rpartition(":")
    return f"{folder / home}:{name}" if home.endswith(".py") else reference


def load_reference(reference: str) -> Any:
    home, _, name = reference.rpartition(":")
    try:
        found: Any = _load_file(Path(home)) if home.endswith(".py") else _load_module(home)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{home} could not be imported: {cause_of(error)}") from error
    for part in name.split("."):
        if not hasattr(found, part):
            public = (known for known in dir(found) if not known.startswith("_"))
            raise InputError(f"{home}: {unknown('name', part, public)}")
        found = getattr(found, part)
    return found


def _load_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    return importlib.import_module(name)


def _load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    path = path.resolve()
    source = path.read_bytes()
    # Named by content, so that an edited file is loaded afresh in a long-lived notebook.
    name = MODULE_PREFIX + digest(str(path), source)
    if name not in sys.modules:
        _make_importable(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile(source, path, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def source_hashes(function: object) -> tuple[str | None, str | None]:
    """Hashes of a function's own code, and of what surrounds it: its file and the values it reads.

    The first is None where there is no code to find, as for a built-in.
    """
    given: list[object] = []
    while isinstance(function, functools.partial):
        given += [*function.args, *sorted(function.keywords.items())]
        function = function.func
    code: Any = (
        function if inspect.isroutine(function) or inspect.isclass(function) else type(function)
    )
    try:
        linecache.checkcache()
        own: object = inspect.getsource(code)
        file = linecache.getlines(inspect.getfile(inspect.unwrap(code)))
    except (OSError, TypeError):
        own, file = _bytecode(getattr(code, "__code__", None)), []
    around = digest(file, *_plain(_values_read(function)))
    return None if own is None else digest(own, *_plain(given)), around


def _bytecode(code: object) -> object:
    """Stands in for the source of a function typed at a prompt."""
    if isinstance(code, CodeType):
        return code.co_code, code.co_names, [_bytecode(part) for part in code.co_consts]
    if isinstance(code, frozenset):
        return sorted(map(repr, code))
    return None if code is None else repr(code)


def _values_read(function: Any) -> list[object]:
    if not inspect.isfunction(function):
        owner = getattr(function, "__self__", function)
        return [] if inspect.isclass(owner) else [*getattr(owner, "__dict__", {}).items()]
    try:
        closed = inspect.getclosurevars(function)
    except ValueError:  # It closes over a name that has no value yet.
        return []
    return [
        *closed.nonlocals.items(),
        *sorted(closed.globals.items()),
        *(function.__defaults__ or ()),
    ]


def _plain(values: Iterable[object]) -> list[str]:
    return [repr(value) for value in values if _is_constant(value)]


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, str | float | int | None)
