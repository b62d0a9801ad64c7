"""Where the report is, and what it opens with."""

from adjudge.reporting.blocks import Block, Line
from adjudge.reporting.report import Report
from adjudge.reporting.views import view


@view.register
def report(summary: Report) -> list[Block]:
    return [Line(summary.headline, "strong"), Line(f"Report: {summary.to}")]
