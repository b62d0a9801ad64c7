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


class WinRates:
    """By prompt: the mean over its pairs, the `judges` and both orders."""

    def __init__(self, cases: Sequence[Case], judges: Sequence[str], is_strict: bool) -> None:
        prompts: dict[str, list[Case]] = {}
        for case in cases:
            prompts.setdefault(case.prompt, []).append(case)

        def judged(case: Case) -> float:
            shares = [share_won(case.given.get(j, {}).values(), is_strict) for j in judges]
            return fmean(nan if share is None else share for share in shares)

        def labelled(case: Case) -> float:
            return _mean([SHARES[mark] for mark in case.people.values()])

        def longer_by(case: Case) -> float:
            return case.lengths[1] - case.lengths[0] if case.lengths else nan

        self._units = [own[0].unit for own in prompts.values()]
        self._reached = [any(case.given for case in own) for own in prompts.values()]
        older = {case.unit for case in cases if case.predates_judge}
        self._is_older = [unit in older for unit in self._units]
        self._judged, self._labelled, self._longer_by = (
            [_mean(list(map(value, own))) for own in prompts.values()]
            for value in (judged, labelled, longer_by)
        )
        self.labels = _known(self._labelled)

    def judged(self) -> Estimate | None:
        return mean(self._judged, clusters=self._units) if _known(self._judged) else None

    def by_labels_alone(self) -> Estimate | None:
        return mean(self._labelled, clusters=self._units) if self.labels else None

    def corrected(self) -> Estimate | None:
        """Prompts that no judge has got to are left out: they are unlike the labelled ones.

        So are those labelled before the judge was made, which it may know. Unless those are few of
        the labels, all labels by themselves say more, and no tuning can sway them.
        """
        kept = [new and not old for new, old in zip(self._reached, self._is_older, strict=True)]
        judged, labelled = list(compress(self._judged, kept)), list(compress(self._labelled, kept))
        units = compress(self._units, kept)
        if _known(labelled) <= 2 * _known(compress(self._labelled, self._is_older)):
            return self.by_labels_alone()
        return prediction_powered(judged, labelled, clusters=units)

    def length_controlled(self) -> Estimate | None:
        return length_controlled(self._judged, self._longer_by, clusters=self._units)


def _known(values: Iterable[float]) -> int:
    return sum(not isnan(value) for value in values)


def _mean(values: list[float]) -> float:
    known = [value for value in values if not isnan(value)]
    return fmean(known) if known else nan
