from typing import Annotated

from typer import Option

from adjudge.cli.flags import OneMetric, Reading, Sources
from adjudge.core.summary import Summary

EXAMPLE = "adjudge table runs/card --to card.md"


def table(
    results: Sources,
    *,
    to: Annotated[
        str | None, Option(metavar="FILE", help="Also write it as .md, .tex or .csv.")
    ] = None,
    metric: OneMetric = None,
    transpose: Annotated[
        bool, Option("--transpose", help="Put the suites in the rows, not the systems.")
    ] = False,
    reading: Reading,
) -> Summary:
    """Show systems by suites, as on a model card."""
    from adjudge.commands.table import table

    return table(*results, to=to, metric=metric, transpose=transpose, **reading)
