"""Where a gate's folder keeps its runs and its decision."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from adjudge.core.hashing import digest

DECISION = "decision.json"
# After a suite's own name: the replies that were judged, and those of a stored baseline.
ANSWERS, BASELINE = ".answers", ".baseline"


class _Roles(msgspec.Struct):
    candidate: str


def run_name(suite: str) -> str:
    """The suite's heading, as the name of a folder."""
    if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,59}", suite):
        return suite
    return re.sub(r"\W+", "-", suite)[:40] + "-" + digest(suite)[:6]


def candidate_in(folder: Path) -> str | None:
    """The system that the folder's decision is about, if it has one."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder / DECISION).read_bytes(), type=_Roles).candidate
    return None
