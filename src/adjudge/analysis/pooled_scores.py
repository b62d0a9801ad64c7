"""Scores that are published as a share of all parts, as IFEval's share of all instructions is."""

import numpy as np

from adjudge.analysis.metrics import Measured
from adjudge.analysis.pairing import info_of
from adjudge.core.estimates import Estimate
from adjudge.stats.intervals import estimate_mean
from adjudge.stats.trials import ItemScores

_BY_ITEM = "-by-item"


def pooled_over_parts(axis: str, measured: Measured) -> dict[str, Estimate]:
    """NAME, if `axis` is NAME-by-item and each item's tag `parts` says how many it has.

    Each part counts once, and the parts of an item are one cluster.
    """
    if not axis.endswith(_BY_ITEM) or measured.system.stopping_order is not None:
        return {}
    parts = [
        info_of(measured.system, item).tags.get("parts", "") if is_scored else "0"
        for item, is_scored in zip(measured.items, measured.scores.present().tolist(), strict=True)
    ]
    if not all(map(str.isdecimal, parts)):
        return {}
    item = np.repeat(np.arange(len(parts)), list(map(int, parts)))
    scores, clusters = measured.scores, measured.clusters()
    pooled = ItemScores(scores.values[item], scores.trials[item], scores.noise[item])
    estimate = estimate_mean(pooled, clusters=item if clusters is None else clusters[item])
    return {axis.removesuffix(_BY_ITEM): estimate}
