"""Starts a fresh interpreter that knows nothing of this process: no keys, no working folder."""

import os
import site
import subprocess
import sys
from pathlib import Path

# What an interpreter may need in order to start at all.
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); from inside.{} import main; "
    "del sys.path[0]; main(*sys.argv[2:])"
)


def start(
    module: str, argument: str, *, home: str, cwd: str, output: int
) -> subprocess.Popen[bytes]:
    """Calls `main(argument, *libraries)` of a module in `inside`."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP"), home)
    # Numeric libraries and malloc would reserve memory for each core of the machine.
    environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    environment |= {"MALLOC_ARENA_MAX": "1", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC"}
    environment["LD_BIND_NOW"] = "1"  # Or every fork would look up the same symbols again.
    command = [sys.executable, "-SPB", "-c", _START.format(module), str(Path(__file__).parent)]
    return subprocess.Popen(
        [*command, argument, *_libraries()],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        env=environment,
        cwd=cwd,
        # Out of reach of the terminal's signals, so that it lives to clean up.
        start_new_session=True,
    )


def _libraries() -> list[str]:
    """Installed packages. The rest of `sys.path`, editable installs included, is the user's own."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return [folder for folder in sys.path if folder in folders]
