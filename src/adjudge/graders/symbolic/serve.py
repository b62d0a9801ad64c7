"""The worker process: reads a JSON line [answer, target], and writes [outcome, spelling]."""

import faulthandler
import json
import os
import signal
import sys

from adjudge.graders.symbolic.equality import Undecided, same, spelling
from adjudge.graders.symbolic.formulas import Unreadable
from adjudge.graders.symbolic.shapes import Shape, Value, readings

# The parent enforces the real limits. This one ends a worker whose parent was killed.
_ORPHAN_SECONDS = 120


def compare(answer: str, target: str) -> tuple[str, str | None]:
    said, wanted = _readings(answer), _readings(target)
    if not said or not wanted:
        return "unreadable", None
    try:
        if any(same(one, other) for one in said for other in wanted):
            return "same", None
        is_hedge = _is_several(said[0]) and not isinstance(wanted[0], Shape)
        return "several" if is_hedge else "different", spelling(said[0])
    except (Undecided, ArithmeticError, NotImplementedError, RecursionError, TypeError, ValueError):
        return "undecided", None


def _readings(latex: str) -> list[Value]:
    try:
        return readings(latex)
    except (Unreadable, ArithmeticError, RecursionError, TypeError, ValueError):
        return []


def _is_several(value: Value) -> bool:
    return isinstance(value, Shape) and value.kind == "list" and len(set(value.items)) > 1


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    sys.set_int_max_str_digits(0)
    print(os.getpid(), flush=True)
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_ORPHAN_SECONDS, exit=True)
        print(json.dumps(compare(*json.loads(line))), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
