"""Evaluate language models, put an honest interval on every number, and decide."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Grade": "adjudge.core.attempts",
    "Incomplete": "adjudge.core.errors",
    "InputError": "adjudge.core.errors",
    "Item": "adjudge.core.items",
    "Model": "adjudge.core.models",
    "Suite": "adjudge.suites.suite",
    "ToolError": "adjudge.suites.trajectories.tools",
    "TrajectorySuite": "adjudge.suites.trajectories.suite",
    "read_verdict": "adjudge.graders.verdicts",
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that `import adjudge` and `--help` stay instant.
    if name == "stats":
        return import_module("adjudge.stats")
    try:
        return getattr(import_module(_HOMES.get(name, f"adjudge.commands.{name}")), name)
    except ModuleNotFoundError as error:
        if error.name != f"adjudge.commands.{name}":
            raise
        raise AttributeError(f"module 'adjudge' has no attribute {name!r}") from None
