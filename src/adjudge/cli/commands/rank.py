from typing import Annotated

from typer import Option

from adjudge.cli.commands.score import Average
from adjudge.cli.flags import OneMetric, Over, Prior, Reading, Sources, Weights, parse_weights
from adjudge.core.summary import Summary

EXAMPLE = "adjudge rank results.csv --metric bayes --convergence"


def rank(
    results: Sources,
    metric: OneMetric = None,
    over: Over = "similar-items",
    weights: Weights = None,
    prior: Prior = None,
    convergence: Annotated[
        bool, Option("--convergence", help="Show how the ranking settles as trials grow.")
    ] = False,
    average: Average = None,
    *,
    reading: Reading,
) -> Summary:
    """Put many systems in order, with the ranks each could hold."""
    from adjudge.commands.rank import rank

    return rank(
        *results,
        metric=metric,
        over=over,
        weights=parse_weights(weights),
        prior=prior,
        convergence=convergence,
        average=average,
        **reading,
    )
