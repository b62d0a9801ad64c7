"""Applies the user's choice of scorer, scale and pass mark, alike to every kind of source."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from adjudge.core.attempts import DOES_NOT_APPLY
from adjudge.core.errors import InputError, some, unknown
from adjudge.core.invocation import option
from adjudge.core.notices import Notice
from adjudge.core.outcomes import NOT_APPLICABLE, Array
from adjudge.core.results import Scale, SystemResults
from adjudge.files.cells import as_number, is_share
from adjudge.importers.logs.log import UNIT
from adjudge.importers.options import ReadOptions

_ROUNDING = 1e-9


def unit_score(value: Any, scale: Scale | None, decimal_comma: bool = False) -> float | None:
    """A cell as a score in [0, 1]. The ValueError completes a sentence about the score."""
    number = as_number(value, decimal_comma)
    if number is None:
        return None
    share = number if scale is None or is_share(value) else scale.to_unit(number)
    if -_ROUNDING <= share <= 1 + _ROUNDING:
        return min(1.0, max(0.0, share))
    if scale is None:
        raise ValueError(
            f"is {value}, outside 0 to 1; declare the range with {option('scale', 'LOW:HIGH')}, "
            "such as 1 to 10 or 0 to 100"
        )
    raise ValueError(f"is {value}, outside the scale {scale.low:g} to {scale.high:g}")


def categories_for(scores: Array, categories: Array | None) -> Array:
    """When a named score becomes the main one, it decides to which attempts that does not apply."""
    kept = np.full(len(scores), None) if categories is None else categories.astype(object)
    kept[kept == DOES_NOT_APPLY] = None
    kept[scores == NOT_APPLICABLE] = DOES_NOT_APPLY
    return kept


class Scoring:
    """Serves all the sources of one command, of which an option may fit only some."""

    def __init__(self, reading: ReadOptions) -> None:
        self.scorer = reading.get("scorer")
        self.notices: list[Notice] = []
        self._pass_mark = reading.get("pass_mark")
        self._scale = _checked(given) if (given := reading.get("scale")) is not None else None
        self._scale_used = self._scorer_used = False
        self._offered: dict[str, None] = {}

    def scale_of(self, declared: Scale | None) -> Scale | None:
        """The scale to read a source on; one that declares its own keeps it."""
        self._scale_used |= declared is None or declared == self._scale
        return declared or self._scale

    def choose(self, source: object, scorers: Sequence[str]) -> str:
        """One of a source's scorers: the user's, named whole or by a part, or else the first."""
        self._offered |= dict.fromkeys(scorers)
        if self.scorer is not None:
            named = [name for name in scorers if name == self.scorer] or [
                name for name in scorers if self.scorer in name.split(",")
            ]
            if len(named) == 1:
                self._scorer_used = True
                return named[0]
            if named:
                raise InputError(
                    f"{source}: {option('scorer')} could mean {some(map(repr, named))}"
                )
            if len(scorers) > 1:
                raise InputError(f"{source}: {unknown('scorer', self.scorer, scorers)}")
            text = (
                f"{source}: has no scorer {self.scorer!r}, so its only one is used: {scorers[0]!r}"
            )
            self.notices.append(Notice("scorer", text))
        elif len(scorers) > 1:
            others = some(map(repr, scorers[1:]), 8)
            text = f"scored by {scorers[0]!r}; pick another with {option('scorer')}: {others}"
            self.notices.append(Notice("scorer", text).about(source))
        return scorers[0]

    def mark(self, system: SystemResults) -> None:
        """Sets the pass mark, which is given on the declared scale or else on the system's own."""
        if self._pass_mark is None:
            return
        scale = system.scale or self._scale or UNIT
        if not scale.low <= self._pass_mark <= scale.high:
            raise InputError(
                f"{option('pass_mark', f'{self._pass_mark:g}')} lies outside the scores of "
                f"{system.name!r}, which run from {scale.low:g} to {scale.high:g}"
            )
        system.pass_mark = scale.to_unit(self._pass_mark)

    def check_all_used(self) -> None:
        if self.scorer is not None and not self._scorer_used:
            raise unknown("scorer", self.scorer, self._offered)
        if self._scale is not None and not self._scale_used:
            raise InputError(
                f"{option('scale')} does not apply: these results declare their own scale"
            )


def _checked(given: Any) -> Scale:
    try:
        low, high = map(float, given)
    except (TypeError, ValueError):
        raise InputError(f"a scale is two numbers, such as (1, 10), not {given!r}") from None
    if not -math.inf < low < high < math.inf:
        raise InputError(
            f"{option('scale')} takes the lowest score and then the highest, not {low:g}:{high:g}"
        )
    return Scale(low, high)
