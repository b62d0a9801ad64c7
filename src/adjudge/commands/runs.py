"""`adjudge runs`."""

import os
from pathlib import Path

from adjudge.commands.common import command
from adjudge.core.errors import InputError
from adjudge.files.paths import path_from
from adjudge.reporting.run_list import RunList, list_runs
from adjudge.reporting.views.run_list import run_list

_USUAL = Path("runs")


@command(run_list)
def runs(folder: str | os.PathLike[str] | None = None) -> RunList:
    """The runs under a folder, newest first, with their time, git commit, systems and scores.

    Judged runs and gates are among them. A run of several suites is listed once for each.

    Args:
        folder: Where to look, at any depth. By default `runs`, or else the current folder.
    """
    if folder is None:
        return list_runs(_USUAL if _USUAL.is_dir() else Path())
    if not (path := path_from(Path(), os.fspath(folder))).is_dir():
        raise InputError(f"{path}: {'is not a folder' if path.exists() else 'no such folder'}")
    return list_runs(path)
