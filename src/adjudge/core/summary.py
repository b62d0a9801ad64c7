"""What every command returns."""

from enum import IntEnum
from typing import Any

import msgspec


class Exit(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    INCOMPLETE = 4


class Summary(msgspec.Struct, kw_only=True):
    """A command's result. Its fields are the keys of `--json`; printing it shows the usual text."""

    warnings: list[str] = []

    @property
    def exit_status(self) -> int:
        return Exit.DONE

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return msgspec.json.decode(msgspec.json.encode(self), type=dict[str, Any])

    def __str__(self) -> str:
        from adjudge.reporting.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from adjudge.reporting.notebook import as_html

        return as_html(self)
