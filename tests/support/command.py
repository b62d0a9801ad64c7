"""Runs the command line as a user would."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from adjudge.cli.main import build

COMMAND = [sys.executable, "-m", "adjudge"]


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        assert self.out, self.err
        return json.loads(self.out, parse_constant=refuse)


@cache
def _command():
    """Building it takes longer than many of the commands do."""
    return get_command(build())


def cli(*arguments, input=None):
    """In this process, which is quick. An exception that would be a traceback is raised."""
    with CliRunner().isolation(input) as (out, err, _):
        with pytest.raises(SystemExit) as ended:
            _command().main(list(map(str, arguments)), prog_name="adjudge")
        sys.stdout.flush()
        sys.stderr.flush()
        said = [one.getvalue().decode(errors="replace").replace("\r\n", "\n") for one in (out, err)]
    return Ended(ended.value.code or 0, *said)


def cli_process(*arguments, **options):
    """In a process of its own."""
    ended = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    return Ended(ended.returncode, ended.stdout, ended.stderr)
