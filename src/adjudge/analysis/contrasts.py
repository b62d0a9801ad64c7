"""The paired difference between two systems, on any metric."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import field, structs

from adjudge.analysis.metric_names import Metric, parse_metric
from adjudge.analysis.metrics import (
    Allowed,
    Assumption,
    Measured,
    in_drawn_order,
    measure,
    unscored_on,
)
from adjudge.analysis.pairing import Pairing, pair
from adjudge.core.errors import InputError
from adjudge.core.results import Scale, SystemResults
from adjudge.core.text import count
from adjudge.stats.estimate import Comparison, Estimate, Over, Posterior
from adjudge.stats.paired import Pair, paired
from adjudge.stats.posterior import chance_ahead, posterior_comparison
from adjudge.stats.resampling import resampled
from adjudge.stats.significance import holm

# A test that is valid at any time needs about as much evidence as one of this many tests.
_PRICE_OF_LOOKING = 30


class NothingShared(InputError):
    """No item has a score for both systems."""


class Contrast(Comparison, frozen=True, kw_only=True):
    """A comparison of named systems, on the metric's own scale.

    The two scores are on the shared items. `p_adjusted` allows for the other tests made beside
    this one, and for `unscored` attempts; `allowed` is the range of differences that those leave
    open. `withheld` says which of the two took a verdict away. `slice` is a tag's value.
    """

    baseline: str
    candidate: str
    metric: str
    baseline_score: float
    candidate_score: float
    p_adjusted: float
    scale: Scale | None = None
    unscored: int = 0
    allowed: Allowed | None = None
    withheld: str | None = None
    chance_ahead: float | None = None
    bootstrap: Estimate | None = None
    slice: str | None = None
    slices: list["Contrast"] = field(default_factory=list)


def contrast(
    baseline: SystemResults,
    candidate: SystemResults,
    metric: str | Metric = "mean",
    *,
    pairing: Pairing | None = None,
    axis: str | None = None,
    over: Over = "similar-items",
    level: float = 0.95,
    assume: Assumption | None = None,
    tests: int = 1,
    bootstrap: bool = False,
) -> Contrast:
    """Candidate minus baseline, absolute and relative, on the items of `pairing` (by default all).

    No verdict stands that unscored attempts could overturn. With `assume`, they are instead taken
    to have gone the worst or best way for the candidate. Where this is one of several `tests`,
    pass them all to `corrected`.
    """
    metric = parse_metric(metric)
    pairing = pairing or pair(baseline, candidate)
    warnings = list(pairing.warnings)
    pairing = _in_drawn_order(baseline, candidate, pairing)

    def sides(assume: Assumption | None) -> Sides:
        opposite: Assumption | None = assume and ("best" if assume == "worst" else "worst")
        return Sides(
            measure(baseline, metric, items=pairing.baseline, axis=axis, assume=opposite),
            measure(candidate, metric, items=pairing.candidate, axis=axis, assume=assume),
        )

    seen = sides(assume)
    both = seen.paired()
    found = seen.comparison(both, over, level, tests)
    result = Contrast(
        **structs.asdict(found) | {"warnings": warnings + found.warnings},
        baseline=baseline.name,
        candidate=candidate.name,
        metric=metric.name,
        baseline_score=seen.baseline.shown(float(both.baseline.values.mean())),
        candidate_score=seen.candidate.shown(float(both.candidate.values.mean())),
        p_adjusted=found.p_value,
        scale=seen.baseline.scale,
        chance_ahead=seen.chance_ahead(),
    )
    if bootstrap:
        interval, cautions = resampled(both, level=level)
        result.warnings.extend(cautions)
        result = structs.replace(result, bootstrap=seen.stretched(interval))

    unscored = unscored_on(baseline, pairing.baseline) + unscored_on(candidate, pairing.candidate)
    if assume or not unscored:
        return result
    worst, best = (
        side.comparison(side.paired(), over, level, tests)
        for side in (sides("worst"), sides("best"))
    )
    allowed = Allowed(worst.difference.value, best.difference.value)
    result = structs.replace(result, unscored=unscored, allowed=allowed)
    if found.verdict == "inconclusive":
        return result
    adverse = worst if found.verdict == "better" else best
    if adverse.verdict == found.verdict:
        return structs.replace(result, p_adjusted=max(found.p_value, adverse.p_value))
    reason = f"{count(unscored, 'unscored attempt')} could overturn it"
    return structs.replace(result, verdict="inconclusive", withheld=reason, to_settle=None)


def corrected(contrasts: Sequence[Contrast]) -> list[Contrast]:
    """With Holm's correction, so that the chance of any false winner stays that of one test."""
    done = []
    for found, p in zip(contrasts, holm([found.p_adjusted for found in contrasts]), strict=True):
        found = structs.replace(found, p_adjusted=p)
        if found.verdict != "inconclusive":
            if p < 1 - found.difference.level:
                found = structs.replace(found, to_settle=None)
            else:
                reason = f"among {len(contrasts):,} comparisons it could be chance"
                found = structs.replace(found, verdict="inconclusive", withheld=reason)
        done.append(found)
    return done


@dataclass(frozen=True)
class Sides:
    """One metric for two systems, with the same item at each position."""

    baseline: Measured
    candidate: Measured

    def paired(self) -> Pair:
        names = f"{self.baseline.system.name!r} and {self.candidate.system.name!r}"
        if self.baseline.scale != self.candidate.scale:
            raise InputError(f"{names} were scored on different scales")
        if not (self.baseline.scores.present() & self.candidate.scores.present()).any():
            raise NothingShared(f"no item has a score for both {names}")
        return paired(self.baseline.scores, self.candidate.scores, self.clusters())

    def clusters(self) -> list[str | None] | None:
        """Where both sides declare clusters, those of the side that has fewer."""
        declared = [
            labels for side in (self.baseline, self.candidate) if (labels := side.clusters())
        ]
        return min(declared, key=lambda ls: len(set(ls)) + ls.count(None), default=None)

    def comparison(self, both: Pair, over: Over, level: float, tests: int) -> Comparison:
        scale = self.baseline.scale
        if posteriors := self._posteriors(level):
            return posterior_comparison(*posteriors, both, tests)
        found = both.comparison(over, level, scale.low / self._width if scale else 0.0)
        price = 1
        if any(side.system.stopping_order is not None for side in (self.baseline, self.candidate)):
            found, price = self._at_any_time(found, level), _PRICE_OF_LOOKING
        settle = None
        if found.verdict == "inconclusive" or tests > 1:
            needs = both.to_settle(found.difference, tests * price)
            settle = structs.replace(needs, difference=needs.difference * self._width)
        return structs.replace(
            found,
            difference=self.stretched(found.difference),
            relative=None if scale and scale.low < 0 else found.relative,
            to_settle=settle,
        )

    def chance_ahead(self) -> float | None:
        posteriors = self._posteriors(0.95)
        return chance_ahead(*posteriors) if posteriors else None

    def stretched(self, difference: Estimate) -> Estimate:
        value, low, high = (
            end * self._width for end in (difference.value, difference.low, difference.high)
        )
        return structs.replace(difference, value=value, low=low, high=high)

    @property
    def _width(self) -> float:
        scale = self.baseline.scale
        return scale.high - scale.low if scale else 1.0

    def _posteriors(self, level: float) -> tuple[Posterior, Posterior] | None:
        first, second = self.baseline.posteriors, self.candidate.posteriors
        if first is None or second is None:
            return None
        both = self.baseline.scores.present() & self.candidate.scores.present()
        return first.estimate(level, both), second.estimate(level, both)

    def _at_any_time(self, fixed: Comparison, level: float) -> Comparison:
        """`fixed`, with the interval and test that hold wherever the run chose to stop."""
        from adjudge.stats.anytime import sequential, sequential_mean

        both = self.baseline.scores.present() & self.candidate.scores.present()
        first, second = self.baseline.scores.values[both], self.candidate.scores.values[both]
        labels = self.clusters()
        clusters = labels and [label for label, kept in zip(labels, both, strict=True) if kept]
        found = sequential(first, second, clusters=clusters, level=level, stop=False)
        # Each of the two intervals takes half the risk, so that their ratio holds at `level`.
        half = (1 + level) / 2
        change = sequential(first, second, clusters=clusters, level=half, stop=False).difference
        start = sequential_mean(first, clusters=clusters, level=half, stop=False)
        lowest, middle, highest = map(self.baseline.shown, (start.low, start.value, start.high))
        relative = None
        if lowest > 0:
            change = self.stretched(change)
            ends = [end / base for end in (change.low, change.high) for base in (lowest, highest)]
            relative = structs.replace(
                change,
                value=change.value / middle,
                low=max(-1, min(ends)),
                high=max(ends),
                level=level,
            )
        return structs.replace(
            fixed,
            difference=found.difference,
            p_value=found.p_value,
            verdict=found.verdict,
            test=found.test,
            relative=relative,
        )


def _in_drawn_order(baseline: SystemResults, candidate: SystemResults, pairing: Pairing) -> Pairing:
    if baseline.stopping_order is not None:
        return pairing.only(in_drawn_order(baseline, pairing.baseline))
    if candidate.stopping_order is not None:
        mirrored = _in_drawn_order(
            candidate, baseline, Pairing(pairing.candidate, pairing.baseline)
        )
        return Pairing(mirrored.candidate, mirrored.baseline)
    return pairing
