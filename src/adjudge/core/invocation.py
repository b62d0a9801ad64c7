"""The command line that started this process, for a run to record."""

from contextvars import ContextVar

# None when adjudge is called from Python. A URL that holds a key is refused before it is stored.
COMMAND_LINE: ContextVar[str | None] = ContextVar("COMMAND_LINE", default=None)
