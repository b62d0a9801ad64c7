"""Renders a table of scores as LaTeX, for booktabs. No name or note becomes a command."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from adjudge.analysis.score_table import ScoreTable, TableCell
from adjudge.core.numbers import rate
from adjudge.core.text import escape_controls
from adjudge.reporting.blocks import Line
from adjudge.reporting.views.score_table import grid_of, laid_out, notes_on
from adjudge.reporting.views.wording import interval, shown_on

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the \\ that ends a row, these would be read as its arguments.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
_LIGATURE = re.compile("-(?=-)")


def as_latex(table: ScoreTable) -> str:
    """Each interval stands under its score, so that a model card fits the width of a page."""
    scores = grid_of(table, figure=lambda score, scale: rate(score.value, scale))
    intervals = laid_out(table, partial(_interval, table.metric))
    body = []
    for above, (_, *below) in zip(scores.rows, intervals.rows, strict=True):
        body.append(_row(map(_cell, above)))
        if any(ends := list(map(_small, below))):
            body.append(_row(["", *ends]))
    notes = [_text(note) for note in notes_on(table, "Bold") if isinstance(note, Line)]
    lines = [
        r"% Needs \usepackage{booktabs}.",
        *(f"% Warning: {_on_one_line(warning)}" for warning in table.warnings),
        r"\begin{table*}",
        r"\centering\small",
        *_tabular(list(map(_text, scores.header)), body),
        rf"\caption{{{' '.join(notes)}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(header: Sequence[str], body: Sequence[str]) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}"
    yield from (r"\toprule", _row(header), r"\midrule", *body, r"\bottomrule", r"\end{tabular}")


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _interval(metric: str, cell: TableCell | None) -> Line:
    return Line(interval(cell.score, shown_on(metric, cell.scale)) if cell and cell.score else "")


def _small(content: str | Line) -> str:
    """Empty for a number of items, which the row above has."""
    if isinstance(content, str) or content.tone == "note" or not content.text:
        return ""
    return rf"{{\scriptsize [{_text(content.text[1:-1])}]}}"


def _cell(content: str | Line) -> str:
    is_bold = isinstance(content, Line) and content.tone == "strong"
    return rf"\textbf{{{_text(content)}}}" if is_bold else _text(content)


def _text(content: str | Line) -> str:
    text = _on_one_line(content if isinstance(content, str) else content.text)
    return _LIGATURE.sub("-{}", text.translate(_ESCAPES))


def _on_one_line(text: str) -> str:
    return " ".join(escape_controls(text).split())
