"""Items in fixed groups that weigh the same, such as suites or subjects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adjudge.stats.estimate import t_quantile
from adjudge.stats.trials import Floats, Integers
from adjudge.stats.units import Units


@dataclass(frozen=True)
class Strata:
    """`group` numbers each item's group from 0. One of the `units` may lie in several groups."""

    group: Integers
    units: Units

    @classmethod
    def of(cls, groups: Integers, units: Units) -> "Strata":
        return cls(np.unique(groups, return_inverse=True)[1], units)

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.group)

    @cached_property
    def weights(self) -> Floats:
        return item_weights(self.group)

    @cached_property
    def effective(self) -> float:
        """Kish's count: how many units of equal weight these are worth."""
        return 1 / float((self._unit_weights**2).sum())

    def mean(self, values: Floats) -> float:
        return float(self._group_means(values).mean())

    def variance(self, values: Floats) -> float:
        """That of `mean`. It is cluster-robust, and the gaps between groups are no part of it."""
        return float((self.units.totals(self.weights * self._residuals(values)) ** 2).sum())

    def padded(self, values: Floats, pseudo: Sequence[float]) -> tuple[float, float]:
        """The mean and its variance, with one more unit at each of the values `pseudo`.

        The pseudo-units are shared out among the groups by how much of the variance each could
        cause, so a suite of 30 items beside one of 14,000 gets nearly all of them. Each is a
        blend of the real units, and spans the groups if they do.
        """
        shares = self._unit_weights**2 * self.effective
        added = self._group_means(self.units.for_items(shares))
        means = self._group_means(values)
        totals = 1 + len(pseudo) * added
        centres = (means + sum(pseudo) * added) / totals
        weights, centre = self.weights / totals[self.group], centres[self.group]
        real = self._residuals(values) + means[self.group] - centre
        variance = (self.units.totals(weights * real) ** 2).sum()
        for value in set(pseudo):
            squares = self.units.totals(weights * (value - centre)) ** 2
            variance += pseudo.count(value) * (shares * squares).sum()
        return float(centres.mean()), float(variance)

    @cached_property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom, from the weights alone."""
        squares = self._unit_weights**2
        return float(squares.sum() ** 2 / (squares**2).sum()) + 1

    def quantile(self, level: float) -> float:
        return t_quantile(level, self.freedom)

    @cached_property
    def _unit_weights(self) -> Floats:
        return self.units.totals(self.weights)

    @cached_property
    def _leverage(self) -> Floats:
        """For each item, the share of its group that lies in its unit."""
        if self.units.of_item is None:
            return np.asarray(1 / self.sizes[self.group])
        cells = self.units.of_item * len(self.sizes) + self.group
        _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
        return np.asarray(counts[cell] / self.sizes[self.group])

    def _group_means(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.group, values) / self.sizes)

    def _residuals(self, values: Floats) -> Floats:
        """With the bias correction of Bell and McCaffrey (2002).

        A group of one unit shows no spread of its own. Its distance from the other groups stands
        in, which is on average too large.
        """
        means, is_alone = self._group_means(values), self._leverage == 1
        within = (values - means[self.group]) / np.sqrt(1 - self._leverage + is_alone)
        others = (means.sum() - means) / max(1, len(means) - 1)
        return np.asarray(np.where(is_alone, values - others[self.group], within))


def item_weights(groups: Integers) -> Floats:
    """Weights that add up to 1, and to the same in each group."""
    sizes = np.bincount(groups)
    weights: Floats = 1 / (np.count_nonzero(sizes) * sizes[groups])
    return weights
