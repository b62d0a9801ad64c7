"""The second system's win rate, corrected by people's labels or for length."""

from collections.abc import Iterable, Sequence
from itertools import compress
from math import isnan, nan
from statistics import fmean

from adjudge.core.estimates import Estimate
from adjudge.judging.verdicts import SHARES, Case, share_won
from adjudge.stats.intervals import mean
from adjudge.stats.length_control import length_controlled
from adjudge.stats.prediction_powered import prediction_powered

# Fewer than this, left over where most labels are strays, would hide what a validated judge found.
_FEW_LEFT = 10


class WinRates:
    """By prompt: the mean over its pairs, the `judges` and both orders.

    `labels` is the number of labelled prompts behind `corrected`, to which the judge adds nothing
    if they must stand `alone`.
    """

    def __init__(
        self, cases: Sequence[Case], judges: Sequence[str], is_strict: bool, alone: bool = False
    ) -> None:
        prompts: dict[str, list[Case]] = {}
        for case in cases:
            prompts.setdefault(case.prompt, []).append(case)

        def judged(case: Case) -> float:
            shares = [share_won(case.given.get(j, {}).values(), is_strict) for j in judges]
            return fmean(nan if share is None else share for share in shares)

        def labelled(case: Case) -> float:
            return _mean([SHARES[mark] for mark in case.people.values() if not case.is_stray])

        def longer_by(case: Case) -> float:
            return case.lengths[1] - case.lengths[0] if case.lengths else nan

        self._units = [own[0].unit for own in prompts.values()]
        self._judged, self._labelled, self._longer_by = (
            [_mean(list(map(value, own))) for own in prompts.values()]
            for value in (judged, labelled, longer_by)
        )
        # A prompt that no judge has got to is unlike the labelled ones, and one that was labelled
        # before the judge was made may be known to it.
        older = {case.unit for case in cases if case.predates_judge}
        self._is_fair = [
            own[0].unit not in older and any(case.given for case in own) for own in prompts.values()
        ]
        fair_labels = _known(compress(self._labelled, self._is_fair))
        older_labels = _known(compress(self._labelled, (unit in older for unit in self._units)))
        # Unless the older labels are few, all by themselves say more, and no tuning can sway them.
        self._uses_judge = not alone and fair_labels > 2 * older_labels
        self.labels = fair_labels if self._uses_judge else _known(self._labelled)
        if self.labels < _FEW_LEFT and any(case.is_stray for case in cases):
            self._uses_judge, self.labels = False, 0

    def judged(self) -> Estimate | None:
        return mean(self._judged, clusters=self._units) if _known(self._judged) else None

    def corrected(self) -> Estimate | None:
        if not self._uses_judge:
            return mean(self._labelled, clusters=self._units) if self.labels else None
        judged, labelled = (
            list(compress(v, self._is_fair)) for v in (self._judged, self._labelled)
        )
        return prediction_powered(judged, labelled, clusters=compress(self._units, self._is_fair))

    def length_controlled(self) -> Estimate | None:
        return length_controlled(self._judged, self._longer_by, clusters=self._units)


def _known(values: Iterable[float]) -> int:
    return sum(not isnan(value) for value in values)


def _mean(values: list[float]) -> float:
    known = [value for value in values if not isnan(value)]
    return fmean(known) if known else nan
