"""The reference is up to date, and describes everything that is public."""

import runpy
from pathlib import Path

import pytest
from typer.main import get_command

import adjudge
from adjudge.cli.main import build
from adjudge.gates.plan import Gate

from support.command import cli

SCRIPT = Path(__file__).parents[2] / "docs" / "reference.py"


@pytest.fixture(scope="module")
def pages():
    return runpy.run_path(str(SCRIPT))["pages"]


def missing(pages):
    return [name for page in pages().values() for name in page.missing]


def test_every_flag_parameter_and_key_is_described(pages):
    assert missing(pages) == []


def test_the_committed_pages_are_current(pages):
    stale = [path.name for path, page in pages().items() if path.read_text("utf-8") != str(page)]
    assert stale == [], "run: python docs/reference.py"


@pytest.mark.parametrize(
    ("owner", "entry", "named"),
    [
        (adjudge.size, "power:", "size: `power`"),
        (adjudge.Grade, "reading:", "Grade: `reading`"),
        (adjudge.Session.ask, "helper:", "Session.ask: `helper`"),
        (Gate, "at_least:", "Gate: `at_least`"),
    ],
)
def test_a_lost_description_is_caught(pages, monkeypatch, owner, entry, named):
    monkeypatch.setattr(owner, "__doc__", owner.__doc__.replace(entry, "other:"))
    assert named in missing(pages)


def test_no_summary_is_cut_off_in_the_help():
    listed = " ".join(cli("--help").out.split())
    summaries = [command.help.splitlines()[0] for command in get_command(build()).commands.values()]
    assert [summary for summary in summaries if summary not in listed] == []
