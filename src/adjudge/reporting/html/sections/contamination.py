"""Each system's gap between public and fresh items."""

from collections.abc import Iterator

from adjudge.data_contamination.evidence import Contamination
from adjudge.reporting.blocks import Grid, Line
from adjudge.reporting.findings import Findings
from adjudge.reporting.html.charts.forest import Bar, Forest, ForestRow
from adjudge.reporting.html.parts import Figure, Fold, Part, own_notices
from adjudge.reporting.html.sections.differences import difference_axis
from adjudge.reporting.views.contamination import contamination_view
from adjudge.reporting.views.wording import change_and_interval


def contamination(found: Findings) -> Iterator[Part]:
    if found.gaps is None:
        return
    blocks = contamination_view(found.gaps)
    lines = [block for block in blocks if isinstance(block, Line)]
    yield from (line for line in lines if line.tone != "note")
    yield gap_figure(found.gaps)
    yield from own_notices(found.gaps.notices, found.notices)
    tables = [block for block in blocks if isinstance(block, Grid)]
    yield Fold("The numbers", [*tables, *(line for line in lines if line.tone == "note")])


def gap_figure(summary: Contamination) -> Figure:
    gaps = sorted(((s, s.gap) for s in summary.systems if s.gap), key=lambda two: -two[1].value)
    rows: list[ForestRow | str] = [
        ForestRow.of(
            system.name,
            gap,
            "suspect: " * system.suspect + change_and_interval(gap, system.scale, unit=False),
            "bad" if system.suspect else "plain",
        )
        for system, gap in gaps
    ]
    return Figure(
        "Score on public items minus score on fresh ones",
        Forest(rows, difference_axis(summary.systems[0].scale), Bar(0, "no gap")),
        "Harder fresh items give every system a gap. A system is suspect only if its lead over "
        "the others shrinks on fresh items.",
    )
