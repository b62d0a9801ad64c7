"""Differences are computed on [0, 1], and shown on the scale that the scores were given on."""

from msgspec import structs

from adjudge.core.results import Scale
from adjudge.stats.estimate import Estimate


def width_of(scale: Scale | None) -> float:
    return scale.high - scale.low if scale else 1.0


def stretched(difference: Estimate, scale: Scale | None) -> Estimate:
    width = width_of(scale)
    value, low, high = (width * end for end in (difference.value, difference.low, difference.high))
    return structs.replace(difference, value=value, low=low, high=high)
