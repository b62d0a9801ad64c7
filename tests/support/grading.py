"""Grades single replies, with one grader of each kind and one event loop for all tests."""

import asyncio
import atexit
import functools

from adjudge.core.attempts import Attempt
from adjudge.core.items import Item
from adjudge.graders.registry import find_grader

_loop = asyncio.new_event_loop()
atexit.register(_loop.close)


@functools.cache
def _shared(wanted):
    grader = find_grader(wanted)
    atexit.register(lambda: _loop.run_until_complete(grader.close()))
    return grader


def grade(wanted, response, target, *, choices=(), question="?", state=None):
    grader, item = _shared(wanted), Item("q", question, target, tuple(choices))
    grader.check(item)
    attempt = Attempt("system", "q", 0, response, state=state)
    return _loop.run_until_complete(grader.grade(item, attempt))
