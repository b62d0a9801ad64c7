"""Tells a gate's folder, which holds runs but is not itself a source of results."""

from pathlib import Path

from adjudge.core.errors import some
from adjudge.importers.logs import NoResults
from adjudge.importers.runs import is_run

DECLARED = "declared.json"


def is_gate_folder(folder: Path) -> bool:
    return (folder / DECLARED).is_file()


def refuse_gate_folder(folder: Path) -> None:
    """Its suites measure different things, so none can be taken for the whole."""
    if is_gate_folder(folder):
        runs = sorted(filter(is_run, folder.glob("*/")))
        one = f"give one of its runs ({some(runs, 3)}) or " if runs else ""
        report = f"adjudge report {folder} --to report.html"
        raise NoResults(f"{folder}: holds a gate's decision; {one}use `{report}`")
