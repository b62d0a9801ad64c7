"""One module for each kind of summary, which registers how it is described."""

import pkgutil
from functools import cache, singledispatch
from importlib import import_module

from adjudge.core.summary import Summary
from adjudge.reporting.blocks import Block


@singledispatch
def view(summary: Summary) -> list[Block]:
    raise NotImplementedError(f"{type(summary).__name__} has no view")


def describe(summary: Summary) -> list[Block]:
    """`summary` as blocks, without its warnings."""
    _register_views()
    return view(summary)


@cache
def _register_views() -> None:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
