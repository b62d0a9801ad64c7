"""The independent units of a sample: items, or the clusters that they come in."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adjudge.stats.trials import Flags, Floats, Integers

# A label an item. Items with one label are one unit; None and NaN stand alone.
Clusters = Iterable[Hashable] | NDArray[Any]


@dataclass(frozen=True)
class Units:
    """`of_item` numbers each item's unit from 0, and is None where every item stands alone."""

    of_item: Integers | None
    sizes: Floats

    @property
    def clustered(self) -> bool:
        return self.of_item is not None

    @property
    def effective(self) -> float:
        """Kish's count: how many units of equal size these are worth."""
        return float(self.sizes.sum() ** 2 / (self.sizes**2).sum())

    def totals(self, values: Floats) -> Floats:
        if self.of_item is None:
            return values
        return np.bincount(self.of_item, values).astype(np.float64)

    def spread(self, values: Floats) -> float:
        """The variance of one unit, such that the mean's is `spread / effective`.

        Cluster-robust, with the bias correction of Bell and McCaffrey (2002). For items that stand
        alone this is the sample variance.
        """
        if len(self.sizes) == 1:
            return 0.0
        items = len(values)
        residuals = self.totals(values - values.mean()) / items
        return float((residuals**2 / (1 - self.sizes / items)).sum() * self.effective)


def units_of(clusters: Clusters | None, kept: Flags) -> Units:
    """The units of the items that are `kept`."""
    alone = Units(None, np.ones(int(kept.sum())))
    if clusters is None:
        return alone
    labels = clusters.tolist() if isinstance(clusters, np.ndarray) else list(clusters)
    if len(labels) != len(kept):
        raise ValueError(f"there are {len(kept):,} items but {len(labels):,} cluster labels")
    numbers: dict[Hashable, int] = {}
    of_item = np.array(
        [
            numbers.setdefault(object() if label is None or label != label else label, len(numbers))
            for label, keep in zip(labels, kept.tolist(), strict=True)
            if keep
        ],
        dtype=np.int64,
    )
    if len(numbers) == len(of_item):
        return alone
    return Units(of_item, np.bincount(of_item).astype(np.float64))
