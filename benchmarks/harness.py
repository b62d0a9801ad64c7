"""What the benchmarks share: their flags, and the measuring of whole commands."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("ADJUDGE_TEST_DATA", CHECKOUT.parent / "shared" / "data"))
ADJUDGE = [sys.executable, "-m", "adjudge"]


@dataclass
class Measured:
    wall: float
    cpu: float
    megabytes: float
    output: str


def parser(description):
    """`--peers` is an interpreter that has the other tools."""
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("--quick", action="store_true", help="a small version")
    flags.add_argument("--peers", metavar="PYTHON", default=os.environ.get("ADJUDGE_PEERS_PYTHON"))
    # An installed package has its bytecode; an editable one may not.
    compileall.compile_dir(Path(find_spec("adjudge").origin).parent, quiet=2)
    return flags


def measure(command, folder=None, **environment):
    """Runs a command that must succeed, start-up and children included."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | environment,
            stdout=out,
            stderr=err,
        )
        _, status, used = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{command} ended with {process.returncode}:\n{err.read()[-2000:]}")
        return Measured(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, out.read())
