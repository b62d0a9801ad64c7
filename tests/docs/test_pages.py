"""Runs the commands in the README and the manual, each page in an empty folder.

A ```sh fence is run, and a fence after `<!-- file: name -->` is written to that file. A command
must end with the status 0, or with that in a comment such as `# exit status 1`. What a ```text
fence after `<!-- output -->` shows must have been printed by the fence before it. A ```console
fence needs a model or a data set, so only its commands' names and flags are checked.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from adjudge.cli.main import build

from support.command import Ended, cli

CHECKOUT = Path(__file__).parents[2]
PAGES = [
    CHECKOUT / "README.md",
    CHECKOUT / "CONTRIBUTING.md",
    *sorted((CHECKOUT / "docs").glob("*.md")),
]
FENCE = re.compile(
    r"^(?:<!-- (?:file: (?P<file>.+?)|(?P<output>output)) -->\n+)?"
    r"(?P<ticks>```+)(?P<language>\w*)\n(?P<body>.*?)^(?P=ticks)$",
    re.M | re.S,
)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(body):
    lines = body.replace("\\\n", " ").splitlines()
    return [line for line in lines if line.strip() and not line.lstrip().startswith("#")]


def run(line):
    """In this process where no shell is needed, which is far quicker."""
    words = shlex.split(line, comments=True)
    if words[0] == "adjudge" and not re.search(r"[|<>&;$*]", line.partition(" #")[0]):
        return cli(*words[1:])
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ended = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=120,
    )
    return Ended(ended.returncode, ended.stdout, ended.stderr)


def follow(text):
    printed = ""
    for fence in FENCE.finditer(text):
        if fence["file"]:
            Path(fence["file"]).parent.mkdir(parents=True, exist_ok=True)
            Path(fence["file"]).write_text(fence["body"], encoding="utf-8")
        elif fence["output"]:
            for line in fence["body"].splitlines():
                assert " ".join(line.split()) in " ".join(printed.split()), printed
        elif fence["language"] == "sh":
            printed = ""
            for line in commands(fence["body"]):
                ended = run(line)
                stated = re.search(r"#.*\bexit status (\d)", line)
                assert ended.status == int(stated[1] if stated else 0), f"{line}\n{ended}"
                printed += ended.out + ended.err


@each_page
def test_the_commands_work(page):
    follow(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nadjudge score absent.csv\n```",
        "```sh\nadjudge --help  # exit status 1\n```",
        "```sh\nfalse | cat\n```",
        "```sh\necho yes\n```\n\n<!-- output -->\n```text\nno\n```",
    ],
)
def test_a_wrong_page_is_caught(text):
    with pytest.raises(AssertionError):
        follow(text)


@pytest.fixture(scope="module")
def known():
    return get_command(build()).commands


@each_page
def test_the_commands_that_cannot_run_here_exist(page, known):
    for fence in FENCE.finditer(page.read_text(encoding="utf-8")):
        for line in commands(fence["body"]) if fence["language"] == "console" else ():
            if found := re.search(r"\badjudge ([a-z]+)([^|&;#]*)", line):
                assert found[1] in known, line
                flags = {flag for parameter in known[found[1]].params for flag in parameter.opts}
                assert set(re.findall(r"(?<= )--[a-z-]+", found[2])) <= flags | {"--help"}, line


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.+)", prose(target), re.M)
    return anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@each_page
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    readme = prose(CHECKOUT / "README.md")
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []
