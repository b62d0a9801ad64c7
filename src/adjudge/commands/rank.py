"""`adjudge rank`."""

from typing import Unpack

from adjudge.analysis.metric_names import Weights
from adjudge.analysis.ranking import Ranking, rank_results
from adjudge.commands.common import command
from adjudge.core.errors import InputError
from adjudge.importers.options import ReadOptions, Source
from adjudge.judging.vote_ranking import VoteRanking, rank_votes
from adjudge.judging.votes import load_votes
from adjudge.loading import explaining, load_for_analysis, load_prior
from adjudge.reporting.views.ranking import ranking
from adjudge.reporting.views.votes import vote_ranking


@command(ranking, vote_ranking)
def rank(
    *results: Source,
    metric: str | None = None,
    over: str = "similar-items",
    weights: Weights | None = None,
    prior: Source | None = None,
    convergence: bool = False,
    average: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Ranking | VoteRanking:
    """Systems in order of `metric` (by default the mean), each with the ranks it could hold.

    Pairwise votes may be given in place of results. They are ranked by Bradley-Terry strength.

    Args:
        convergence: Also show how the ranking settles as trials grow, for Bayes@N and pass@k.
        average: A tag whose values weigh the same in each score (a macro average), however many
            items each has. `suite` joins each system's results on several suites, by its name.
    """
    if (votes := load_votes(results, reading.get("columns"))) is not None:
        if any((metric, weights, prior is not None, convergence, average, over != "similar-items")):
            raise InputError("pairwise votes are ranked by Bradley-Terry, with no other metric")
        return rank_votes(votes)
    loaded = load_for_analysis(*results, average=average, **reading)
    with explaining(loaded):
        return rank_results(
            loaded,
            metric=metric,
            over=over,
            weights=weights,
            prior=load_prior(prior, loaded, **reading),
            with_convergence=convergence,
        )
