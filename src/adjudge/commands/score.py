"""`adjudge score`."""

from collections.abc import Sequence
from typing import Unpack

from adjudge.analysis.averages import default_slices
from adjudge.analysis.metric_names import Weights
from adjudge.analysis.scores import Scoreboard, score_results
from adjudge.commands.common import command
from adjudge.core.errors import InputError
from adjudge.core.invocation import option
from adjudge.importers.options import ReadOptions, Source
from adjudge.loading import load_for_analysis, load_prior
from adjudge.reporting.views.scores import scores_and_usage


@command(scores_and_usage)
def score(
    *results: Source,
    metrics: str | Sequence[str] = ("mean",),
    by: str | None = None,
    over: str = "similar-items",
    weights: Weights | None = None,
    prior: Source | None = None,
    along: str | None = None,
    threshold: float | None = None,
    average: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Scoreboard:
    """Each system's `metrics` with their intervals, overall and `by` a tag.

    `over` is the question that the intervals answer: `similar-items` or `these-items`. `weights`
    and `prior` (earlier results on the same items) add Bayes@N.

    Args:
        metrics: The metrics to give beside the mean, such as `pass@4` or `macro-f1`.
        along: A numeric tag, such as depth, along which to draw the first metric as a curve.
        threshold: The score that the curve of `along` should meet, such as 0.9.
        average: A tag whose values weigh the same in each score (a macro average), however many
            items each has. `suite` joins each system's results on several suites, by its name.
    """
    if along and average:
        raise InputError(f"give {option('along')} or {option('average')}, not both")
    loaded = load_for_analysis(*results, average=average, apart=along, **reading)
    return score_results(
        loaded,
        metrics=metrics,
        by=default_slices(loaded, by),
        over=over,
        along=along,
        threshold=threshold,
        weights=weights,
        prior=load_prior(prior, loaded, apart=along, **reading),
    )
