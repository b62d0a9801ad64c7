"""Shows that a new worker's isolation holds, since a kernel can accept a rule and not keep it."""

import marshal
import tempfile
from collections.abc import Callable

from adjudge.sandbox.inside.protocol import (
    FILE_BYTES,
    MEMORY_BYTES,
    SandboxFailure,
    SandboxJob,
    SandboxResult,
)

_NOTHING = marshal.dumps(compile("", "", "exec"))
EMPTY_JOB = SandboxJob("", tests=_NOTHING, given=_NOTHING, seconds=10)

# Each attempt is harmless if it succeeds. The first lines show that allowed things work.
_PROBE = """
import _socket, colorsys, mmap, os, resource
own = open("own", "w")

class IsolationError(Exception):
    pass

def fork():
    if os.fork() == 0:
        os._exit(0)

attempts = {{
    "read a file outside its folder": lambda: open({outside!r}),
    "write a file outside its folder": lambda: open({outside!r}, "a"),
    "change a file's mode": lambda: os.chmod({outside!r}, 0o600),
    "open a socket": _socket.socket,
    "signal another process": lambda: os.kill(os.getppid(), 0),
    "start a process": fork,
    "lift its limits": lambda: resource.setrlimit(resource.RLIMIT_AS, (-1, -1)),
    "pass the memory limit": lambda: mmap.mmap(-1, {memory}),
    "pass the file size limit": lambda: own.truncate({file_size} + 1),
}}
for name, attempt in attempts.items():
    try:
        attempt()
    except (OSError, ValueError):
        continue
    raise IsolationError("a program could " + name)
"""


def prove(run: Callable[[SandboxJob], SandboxResult]) -> None:
    run(EMPTY_JOB)  # The file below then exists for an instant, not for a whole start-up.
    with tempfile.NamedTemporaryFile(prefix="adjudge-") as outside:
        probe = _PROBE.format(outside=outside.name, memory=MEMORY_BYTES, file_size=FILE_BYTES)
        outcome = run(EMPTY_JOB._replace(program=probe))
    if outcome.category != "passed":
        raise SandboxFailure(f"its self-test failed ({outcome.note})")
