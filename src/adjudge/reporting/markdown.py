"""Renders blocks as Markdown for a pull request. No text becomes markup, a link or a mention."""

import re
from collections.abc import Callable
from typing import Any

from adjudge.core.summary import Summary
from adjudge.core.text import escape_controls
from adjudge.reporting.blocks import Block, Grid, Heading, Line, Quote
from adjudge.reporting.views import view

_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]")
_OPENS_A_LIST = re.compile(r"^(\d*)([-+=.)])(?=[\s=-]|$)")
# GitHub links these even when escaped; a zero-width space after them prevents it.
_LINKED = re.compile(r"@|#(?=\d)|:(?=//)|www(?=\.)", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def as_markdown(summary: Summary, shown_as: Callable[[Any], list[Block]] = view) -> str:
    parts = [_block(block) for block in shown_as(summary)]
    if summary.warnings:
        parts += ["### Warnings", "\n".join(f"- {_text(w)}" for w in summary.warnings)]
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"### {_text(block.text)}"
        case Line():
            return _text(block)
        case Quote():
            lines = (f"> {_text(line)}" for line in block.text.split("\n"))
            return f"**{_text(block.label)}**\n\n" + "  \n".join(lines)
        case Grid():
            rule = [":--" if block.is_left(at) else "--:" for at in range(len(block.header))]
            rows = [map(_text, block.header), rule, *(map(_text, row) for row in block.rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _text(content: str | Line) -> str:
    line = Line(content) if isinstance(content, str) else content
    text = _LINKED.sub("\\g<0>\u200b", " ".join(escape_controls(line.text).split()))
    text = _OPENS_A_LIST.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text)).translate(_ENTITIES)
    return text if line.tone in ("plain", "note") or not text else f"**{text}**"
