"""One system's score on public items minus its score on fresh ones."""

from collections.abc import Mapping

import numpy as np

from adjudge.analysis.metrics import measure
from adjudge.analysis.rescaling import stretched
from adjudge.core.results import SystemResults
from adjudge.stats.estimate import Estimate
from adjudge.stats.groups import contrast
from adjudge.stats.intervals import effective_size
from adjudge.stats.paired import difference
from adjudge.stats.trials import Flags, Floats, Integers, ItemScores
from adjudge.stats.units import units_of
from adjudge.stats.unpaired import unpaired_difference


def gap_of(system: SystemResults, sides: Mapping[str, bool]) -> tuple[Estimate, int] | None:
    """The gap, and how many clusters lie on both sides; None unless both sides were scored.

    Such a cluster, as an item with its variants is, is compared with itself.
    """
    measured = measure(system, items=list(sides))
    present = measured.scores.present()
    values, numbers = measured.scores.values[present], measured.clusters(present)
    public = np.array(list(sides.values()), dtype=np.bool_)[present]
    if public.all() or not public.any():
        return None
    units = np.arange(len(values)) if numbers is None else numbers
    old, new = (np.bincount(units[side], minlength=units.max() + 1) for side in (public, ~public))
    pairs = int(((old > 0) & (new > 0)).sum())
    if np.array_equal(old * new.sum(), new * old.sum()):
        gap = _paired(values, public, units)
    elif pairs and (found := contrast(values, [(1.0, public), (-1.0, ~public)], units)):
        gap = found.estimate()
    else:
        sizes = (_rate_and_size(measured.scores.take(present), units, s) for s in (~public, public))
        gap = unpaired_difference(*sizes).difference
    return stretched(gap, system.scale), pairs


def _paired(values: Floats, public: Flags, units: Integers) -> Estimate:
    """Each public item against the mean of its cluster's fresh ones."""
    fresh = units[~public]
    totals, counts = np.bincount(fresh, values[~public]), np.bincount(fresh)
    own = units[public]
    return difference(totals[own] / counts[own], values[public], clusters=own).difference


def _rate_and_size(scores: ItemScores, units: Integers, side: Flags) -> tuple[float, int]:
    own = scores.take(side)
    return float(own.values.mean()), max(1, round(effective_size(own, units_of(units, side))))
