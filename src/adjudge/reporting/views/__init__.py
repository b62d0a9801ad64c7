"""One module for each kind of summary, which registers how it is described."""

from functools import singledispatch
from importlib import import_module

from adjudge.core.summary import Summary
from adjudge.reporting.blocks import Block

# Only the view that is needed is loaded, since each brings its command's analysis with it.
_MODULES = {
    "Audit": "audits",
    "Compared": "comparisons",
    "Contamination": "contamination",
    "Demo": "demo",
    "Export": "export",
    "Forecast": "gates",
    "GateSummary": "gates",
    "Judgement": "judged",
    "Labelling": "labels",
    "Listing": "listing",
    "Ranking": "ranking",
    "Report": "report",
    "RunSummary": "runs",
    "Scoreboard": "scores",
    "Sizing": "sizing",
    "Started": "gates",
    "VoteRanking": "votes",
}


@singledispatch
def view(summary: Summary) -> list[Block]:
    raise NotImplementedError(f"{type(summary).__name__} has no view")


def describe(summary: Summary) -> list[Block]:
    """`summary` as blocks, without its warnings."""
    import_module(f"{__name__}.{_MODULES[type(summary).__name__]}")
    return view(summary)
