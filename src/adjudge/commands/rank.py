"""`adjudge rank`."""

from typing import Unpack

from adjudge.analysis.metric_names import Weights
from adjudge.analysis.ranking import Ranking, rank_results
from adjudge.importers.loading import load_results
from adjudge.importers.options import ReadOptions, Source


def rank(
    *results: Source,
    metric: str | None = None,
    over: str = "similar-items",
    weights: Weights | None = None,
    prior: Source | None = None,
    convergence: bool = False,
    **reading: Unpack[ReadOptions],
) -> Ranking:
    """Systems in order of `metric` (by default the mean), each with the ranks it could hold.

    `convergence` adds how the ranking settles as trials grow, for Bayes@N and pass@k.
    """
    return rank_results(
        load_results(*results, **reading),
        metric=metric,
        over=over,
        weights=weights,
        prior=None if prior is None else load_results(prior, **reading),
        with_convergence=convergence,
    )
