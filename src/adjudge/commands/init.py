"""`adjudge init`."""

import os
from pathlib import Path

from adjudge.commands.common import command
from adjudge.core.errors import InputError
from adjudge.gates.summary import Started
from adjudge.reporting.views.gates import started

_STARTER = Path(__file__).parent.parent / "gates" / "starter.toml"


@command(started)
def init(plan: str | os.PathLike[str] = "plan.toml") -> Started:
    """Writes a commented plan to start from. It never replaces a file.

    Args:
        plan: The file to write, or a folder in which to write plan.toml.
    """
    path = Path(plan)
    path = path / "plan.toml" if path.is_dir() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(_STARTER.read_bytes())
    except FileExistsError:
        raise InputError(f"{path} exists already; name another file") from None
    return Started(plan=str(path))
