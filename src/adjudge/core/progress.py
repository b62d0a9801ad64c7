"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from adjudge.core.text import escape_controls

_SECONDS_BETWEEN_LINES = 30.0


@contextmanager
def progress(
    label: str, total: int, detail: Callable[[], str] = lambda: ""
) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount of work done."""
    done = 0
    live = not sys.stderr.closed and sys.stderr.isatty() and total > 0
    pause = 0.2 if live else _SECONDS_BETWEEN_LINES
    due = time.monotonic() + pause

    with (_bar if live else _lines)(escape_controls(label), total) as show:

        def advance(amount: int) -> None:
            nonlocal done, due
            done += amount
            if (now := time.monotonic()) >= due:
                due = now + pause
                show(done, escape_controls(detail()))

        yield advance


@contextmanager
def _lines(label: str, total: int) -> Iterator[Callable[[int, str], None]]:
    def show(done: int, detail: str) -> None:
        with suppress(
            OSError, ValueError
        ):  # A log that nobody reads any more is no reason to stop.
            print(f"{label}: {done:,} of {total:,}  {detail}", file=sys.stderr)

    yield show


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[int, str], None]]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[detail]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=total, detail="")
        yield lambda done, detail: bar.update(task, completed=done, detail=detail)
