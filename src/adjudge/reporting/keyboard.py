"""Asks a person for single keys. Everything is shown on standard error."""

import sys
from collections.abc import Collection, Iterable

from adjudge.reporting.blocks import Block
from adjudge.reporting.terminal import print_blocks


def ask_key(blocks: Iterable[Block], keys: Collection[str]) -> str | None:
    """The first of `keys` to be pressed, or None once the input ends."""
    print_blocks(blocks, sys.stderr)
    while key := _next_key():
        if key.lower() in keys:
            return key.lower()
    return None


def _next_key() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.read(1)
    from typer import getchar

    try:
        pressed = getchar()
    except (EOFError, KeyboardInterrupt):
        return ""
    # An arrow key arrives as several characters, of which the last is A or B.
    return pressed if len(pressed) <= 1 else " "
