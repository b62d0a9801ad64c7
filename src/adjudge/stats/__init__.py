"""Pure statistics: scores in, estimates out.

Scores lie in [0, 1], and come as one number an item or as a row of trials an item. Rows may differ
in length; None and NaN are gaps. Input that cannot be used raises ValueError.

Args:
    scores: One score for each item, or a row of trials for each item.
    baseline: The scores of the system to compare against.
    candidate: The scores of the other system, on the same items in the same order.
    k: How many trials the metric takes of each item.
    clusters: A label for each item. Items with the same label count as one independent unit.
    over: "similar-items" asks about other items like these, and "these-items" about endless
        trials on exactly these.
    level: The confidence level of the interval.
"""

from adjudge.core.estimates import Estimate
from adjudge.stats.agreement import kappa
from adjudge.stats.anytime import sequential
from adjudge.stats.classes import macro_f1
from adjudge.stats.estimate import Comparison
from adjudge.stats.intervals import mean
from adjudge.stats.paired import difference
from adjudge.stats.passes import g_pass_at_k, mg_pass_at_k, pass_at_k, pass_hat_k
from adjudge.stats.posterior import bayes
from adjudge.stats.race_replay import race
from adjudge.stats.resampling import paired_bootstrap
from adjudge.stats.unpaired import unpaired_difference
from adjudge.stats.voting import majority_at_k

__all__ = [
    "Comparison",
    "Estimate",
    "bayes",
    "difference",
    "g_pass_at_k",
    "kappa",
    "macro_f1",
    "majority_at_k",
    "mean",
    "mg_pass_at_k",
    "paired_bootstrap",
    "pass_at_k",
    "pass_hat_k",
    "race",
    "sequential",
    "unpaired_difference",
]
