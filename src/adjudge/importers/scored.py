"""Loads results for the commands that need scores."""

from typing import Unpack

from adjudge.core.errors import InputError, some
from adjudge.core.results import Results
from adjudge.importers.loading import load_results
from adjudge.importers.options import ReadOptions, Source
from adjudge.importers.runs import run_folder


def load_scored(
    *sources: Source, apart: str | None = None, **reading: Unpack[ReadOptions]
) -> Results:
    """A table with no score is a mistake, but a run with none is only incomplete."""
    results = load_results(*sources, apart=apart, **reading)
    systems = results.systems
    if any(o.score is not None for system in systems for o in system.every_outcome()):
        return results
    origins = dict.fromkeys(system.source for system in systems if system.source)
    if not any(map(run_folder, origins)):
        where = some(origins) or "the results"
        raise InputError(f"{where}: nothing was scored; every score is empty or has failed")
    return results
