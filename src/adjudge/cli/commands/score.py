from typing import Annotated

from typer import Option

from adjudge.cli.flags import METRICS, By, Over, Prior, Reading, Sources, Weights, parse_weights
from adjudge.core.summary import Summary

EXAMPLE = "adjudge score results.csv --metric mean --metric pass@4 --by subject"
Average = Annotated[
    str | None,
    Option(
        metavar="TAG",
        help="Give each value of a tag the same weight (a macro average). `suite` joins each "
        "system's results on several suites.",
    ),
]


def score(
    results: Sources,
    metric: Annotated[list[str] | None, Option(metavar="NAME", help=METRICS)] = None,
    by: By = None,
    over: Over = "similar-items",
    weights: Weights = None,
    prior: Prior = None,
    along: Annotated[
        str | None, Option(metavar="TAG", help="Draw the score along a numeric tag, such as depth.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="X", help="With --along: the score to meet, such as 0.9.")
    ] = None,
    average: Average = None,
    *,
    reading: Reading,
) -> Summary:
    """Show each system's score with its interval."""
    from adjudge.commands.score import score

    return score(
        *results,
        metrics=metric or ("mean",),
        by=by,
        over=over,
        weights=parse_weights(weights),
        prior=prior,
        along=along,
        threshold=threshold,
        average=average,
        **reading,
    )
