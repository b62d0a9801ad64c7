"""How far two raters agree beyond chance."""

from collections.abc import Hashable, Iterable
from math import sqrt
from numbers import Real
from typing import Literal

import numpy as np

from adjudge.core.estimates import Estimate
from adjudge.core.notices import Notice, texts_of
from adjudge.stats.estimate import normal_quantile
from adjudge.stats.trials import Floats, Integers
from adjudge.stats.units import Clusters, units_of

Weighting = Literal["linear", "quadratic"]

_BANDS = (
    (0.8, "almost perfect"),
    (0.6, "substantial"),
    (0.4, "moderate"),
    (0.2, "fair"),
    (0.0, "slight"),
)
_UNSTABLE_CHANCE = 0.85
_MOST_CATEGORIES = 1000


class Kappa(Estimate, frozen=True):
    """Kappa, with the `observed` and `chance` agreement behind it and its `band` in words.

    The value, its ends and the band are None where kappa is undefined.
    """

    value: float | None  # type: ignore[assignment]
    low: float | None  # type: ignore[assignment]
    high: float | None  # type: ignore[assignment]
    observed: float
    chance: float
    band: str | None
    items: int
    warnings: list[str] = []  # noqa: RUF012
    notices: list[Notice] = []  # noqa: RUF012


def kappa(
    first: Iterable[Hashable],
    second: Iterable[Hashable],
    *,
    weights: Weighting | None = None,
    clusters: Clusters | None = None,
    level: float = 0.95,
) -> Kappa:
    """Cohen's kappa, (observed - chance) / (1 - chance), of two raters' labels of the same items.

    With `weights`, labels are numbers and a disagreement counts by its distance, or the square of
    it. None is a label like any other, so a missing verdict counts as a disagreement. The interval
    uses the variance of Fleiss, Cohen and Everitt (1969) on the table with about four items
    added, so that a few items that all agree do not give an interval of no width.

    Args:
        first: One rater's label for each item.
        second: The other rater's labels, in the same order.
        weights: `linear` or `quadratic`, for labels on a scale. By default all labels are equally
            far apart.
    """
    z = normal_quantile(level)
    rows, columns, labels = _numbered(first, second)
    distance = _distances(labels, weights)
    counts = np.zeros(distance.shape)
    np.add.at(counts, (rows, columns), 1)
    items = len(rows)
    shares = counts / items
    observed, chance = 1 - float((shares * distance).sum()), 1 - _chance_distance(shares, distance)
    method = f"{weights} weighted kappa" if weights else "Cohen's kappa"
    about = level, f"{method}, adjusted Wald interval", "similar-items", observed, chance
    notices = (
        [Notice("missing-label", "a missing label counts as a category of its own")]
        if None in labels
        else []
    )
    if len(labels) == 1:
        notices.append(
            Notice(
                "kappa-undefined",
                "kappa is undefined, since both raters gave one label to every item",
            )
        )
        return Kappa(None, None, None, *about, None, items, texts_of(notices), notices)  # type: ignore[arg-type]
    if chance >= _UNSTABLE_CHANCE and not weights:
        notices.append(
            Notice(
                "kappa-unstable",
                (
                    "kappa is unstable: one label is so common that chance agreement is "
                    f"{chance:.1%}"
                ),
            )
        )
    value = round(_value(shares, distance), 12) + 0.0
    size = items / _design_effect(_influence(shares, distance)[rows, columns], clusters)
    padded = (shares * size + z**2 * _padding(shares)) / (size + z**2)
    centre = _value(padded, distance)
    half = z * sqrt(float((padded * _influence(padded, distance) ** 2).sum()) / size)
    low, high = min(value, max(-1.0, centre - half)), max(value, min(1.0, centre + half))
    return Kappa(value, low, high, *about, band(value), items, texts_of(notices), notices)  # type: ignore[arg-type]


def band(value: float) -> str:
    """The words of Landis and Koch (1977)."""
    return next((name for least, name in _BANDS if value >= least), "worse than chance")


def _numbered(
    first: Iterable[Hashable], second: Iterable[Hashable]
) -> tuple[Integers, Integers, list[Hashable]]:
    numbers: dict[Hashable, int] = {}
    rows, columns = (
        np.array([numbers.setdefault(x if x == x else None, len(numbers)) for x in rater], np.int64)
        for rater in (first, second)
    )
    if len(rows) != len(columns):
        raise ValueError(f"the raters have {len(rows):,} and {len(columns):,} labels")
    if not len(rows):
        raise ValueError("there are no labels")
    if len(numbers) > _MOST_CATEGORIES:
        raise ValueError(f"kappa is for categories, and there are {len(numbers):,} distinct labels")
    return rows, columns, list(numbers)


def _distances(labels: list[Hashable], weights: Weighting | None) -> Floats:
    """How bad each confusion is, from 0 to 1. A missing label is as far as can be from any."""
    apart = 1 - np.eye(len(labels))
    if weights is None:
        return apart
    if weights not in ("linear", "quadratic"):
        raise ValueError(f"weights must be 'linear' or 'quadratic', not {weights!r}")
    if not all(label is None or isinstance(label, Real) for label in labels):
        raise ValueError("weighted kappa needs labels that are numbers")
    values = np.array(labels, np.float64)
    gaps = np.abs(values[:, None] - values)
    scaled = gaps / (np.nan_to_num(gaps).max() or 1.0)
    return np.where(np.isnan(gaps), apart, scaled ** (2 if weights == "quadratic" else 1))


def _padding(shares: Floats) -> Floats:
    """Where the added items go: half agree, and half disagree."""
    size = len(shares)
    return (np.eye(size) / size + (1 - np.eye(size)) / (size * (size - 1))) / 2


def _chance_distance(shares: Floats, distance: Floats) -> float:
    return float(shares.sum(axis=1) @ distance @ shares.sum(axis=0))


def _value(shares: Floats, distance: Floats) -> float:
    return 1 - float((shares * distance).sum()) / _chance_distance(shares, distance)


def _influence(shares: Floats, distance: Floats) -> Floats:
    """How an item in each cell moves kappa; the mean over items is 0."""
    by_chance = _chance_distance(shares, distance)
    margins = (distance @ shares.sum(axis=0))[:, None] + shares.sum(axis=1) @ distance
    moved: Floats = (1 - _value(shares, distance)) * (margins - by_chance) - distance
    return moved / by_chance


def _design_effect(influence: Floats, clusters: Clusters | None) -> float:
    """How many items of these clusters are worth one that stands alone."""
    units = units_of(clusters, np.ones(len(influence), bool))
    if not units.clustered:
        return 1.0
    most = len(influence) / units.effective
    if len(units.sizes) == 1 or influence.var() < 1e-18:
        return most
    return max(1.0, most * units.spread(influence) / float(influence.var(ddof=1)))
