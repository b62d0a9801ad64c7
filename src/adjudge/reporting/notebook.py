"""Renders blocks as an HTML fragment for a notebook."""

from html import escape

from adjudge.core.summary import Summary
from adjudge.core.text import inert
from adjudge.reporting.blocks import Block, Grid, Heading, Line, Quote
from adjudge.reporting.views import describe


def as_html(summary: Summary) -> str:
    blocks = [*describe(summary), *(Line(f"Warning: {w}", "note") for w in summary.warnings)]
    return "\n".join(map(_html, blocks))


def _html(block: Block) -> str:
    match block:
        case Heading():
            return f"<h4>{_text(block.text)}</h4>"
        case Line():
            return f"<p>{_text(block)}</p>"
        case Quote():
            return f"<b>{_text(block.label)}</b><pre>{_text(block.text)}</pre>"
        case Grid():
            head = "".join(f"<th>{_text(title)}</th>" for title in block.header)
            rows = ("".join(f"<td>{_text(cell)}</td>" for cell in row) for row in block.rows)
            return f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _text(content: str | Line) -> str:
    return escape(inert(content if isinstance(content, str) else content.text))
