from pathlib import Path
from typing import Annotated

from typer import Option

from adjudge.cli.commands.score import Average
from adjudge.cli.flags import OneMetric, Reading, Sources
from adjudge.core.summary import Summary

EXAMPLE = (
    "adjudge report results.csv --to report.html\nadjudge report runs/gate-plan --to gate.html"
)


def report(
    results: Sources,
    *,
    to: Annotated[Path, Option(metavar="FILE", help="The .html file to write.")],
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="The system to compare with; of two, the first.")
    ] = None,
    candidate: Annotated[
        str | None, Option(metavar="NAME", help="The one system to set against it.")
    ] = None,
    metric: OneMetric = None,
    by: Annotated[
        list[str] | None, Option(metavar="TAG", help="A tag to slice by; by default, up to three.")
    ] = None,
    along: Annotated[
        str | None, Option(metavar="TAG", help="A numeric tag to draw the score along.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="X", help="The score that such a curve should meet.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="TAG", help="The tag that tells public items from fresh ones.")
    ] = None,
    cutoff: Annotated[
        str | None, Option(metavar="DATE", help="If that tag holds dates: the first fresh day.")
    ] = None,
    average: Average = None,
    reading: Reading,
) -> Summary:
    """Write results, verdicts or a gate as one offline HTML file."""
    from adjudge.commands.report import report

    return report(
        *results,
        to=to,
        baseline=baseline,
        candidate=candidate,
        metric=metric,
        by=by or (),
        along=along,
        threshold=threshold,
        split=split,
        cutoff=cutoff,
        average=average,
        **reading,
    )
