"""Runs the command line as a user would."""

import json
import subprocess
import sys
from dataclasses import dataclass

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


def cli(*arguments, input=None):
    """In this process, which is quick. An exception that would be a traceback is raised."""
    ended = CliRunner().invoke(
        build(), list(map(str, arguments)), input=input, catch_exceptions=False
    )
    return Ended(ended.exit_code, ended.stdout, ended.stderr)


def cli_process(*arguments, **options):
    """In a process of its own."""
    ended = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    return Ended(ended.returncode, ended.stdout, ended.stderr)
