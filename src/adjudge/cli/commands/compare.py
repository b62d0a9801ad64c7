from typing import Annotated

from typer import Option

from adjudge.cli.commands.score import Average
from adjudge.cli.flags import By, OneMetric, Over, Prior, Reading, Sources, Weights, parse_weights
from adjudge.core.summary import Summary

EXAMPLE = """adjudge compare results.csv --baseline old --candidate new --by subject
adjudge compare old=470/500 new=481/500"""


def compare(
    results: Sources,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="The system to beat; of two, the first.")
    ] = None,
    candidate: Annotated[
        str | None, Option(metavar="NAME", help="The challenger; by default every other system.")
    ] = None,
    metric: OneMetric = None,
    by: By = None,
    over: Over = "similar-items",
    weights: Weights = None,
    prior: Prior = None,
    bootstrap: Annotated[
        bool, Option("--bootstrap", help="Also show a percentile bootstrap's interval.")
    ] = False,
    unpaired: Annotated[
        bool, Option("--unpaired", help="The systems had different items, as in live traffic.")
    ] = False,
    average: Average = None,
    *,
    reading: Reading,
) -> Summary:
    """Say whether one system is better than another."""
    from adjudge.commands.compare import compare

    return compare(
        *results,
        baseline=baseline,
        candidate=candidate,
        metric=metric,
        by=by,
        over=over,
        weights=parse_weights(weights),
        prior=prior,
        bootstrap=bootstrap,
        unpaired=unpaired,
        average=average,
        **reading,
    )
