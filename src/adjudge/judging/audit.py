"""Checks a judge against itself and against people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil

from msgspec import Struct

from adjudge.core.errors import some
from adjudge.core.judge_standing import NEVER_CHECKED, Standing
from adjudge.core.notices import Notice
from adjudge.core.text import count
from adjudge.judging.model_families import shared_family
from adjudge.judging.verdicts import ORDERS, Case, Mark, Order, Verdicts, in_order, strict
from adjudge.stats.agreement import Kappa, kappa
from adjudge.stats.intervals import wilson

TRUSTED_KAPPA, RED_FLAG_KAPPA = 0.6, 0.4
# A leaning is named once its whole interval lies beyond this share.
_LEANING = 0.55
_FEW_LABELS = 30


class Agreement(Struct, frozen=True):
    """With people; both are None without labels."""

    agreement: float | None = None
    kappa: Kappa | None = None


class JudgeAudit(Struct, kw_only=True):
    """`kappa` is that of the strict verdict or, for ratings, of the weakest of the `axes`.

    `first_slot_rate` and the two `longer` rates are shares of the verdicts that name a winner.
    `confusion` counts by the people's label, then the judge's. `set_aside` counts the labels that
    were left out because the judge may have been tuned on them. `labels_needed` is about how many
    more would settle its standing, were its kappa to stay as it is.
    """

    name: str
    pairs: int
    verdicts: int
    unreadable: int
    consistency: float | None = None
    kappa_between_orders: Kappa | None = None
    first_slot_rate: float | None = None
    longer_wins: float | None = None
    people_longer_wins: float | None = None
    labelled: int = 0
    set_aside: int = 0
    labels_needed: int = 0
    agreement: float | None = None
    kappa: Kappa | None = None
    by_order: dict[Order, Agreement] = {}
    axes: dict[str, Agreement] = {}
    confusion: dict[str, dict[str, int]] = {}
    trusted: bool = False
    standing: Standing = "unchecked"
    reason: str = NEVER_CHECKED
    concerns: list[str] = []

    def concern_notices(self) -> list[Notice]:
        return list(map(self._notice, self.concerns))

    def no_verdict_notice(self) -> Notice | None:
        """The one of `concern_notices` that counts the replies with no verdict."""
        return self._notice(_no_verdict(self)) if self.unreadable else None

    def _notice(self, concern: str) -> Notice:
        return Notice("judge-concern", concern).about(self.name)


def audit_judge(verdicts: Verdicts, judge: str) -> JudgeAudit:
    cases = [case for case in verdicts.cases if case.given.get(judge)]
    marks = [mark for case in cases for mark in case.given[judge].values()]
    audit = JudgeAudit(
        name=judge, pairs=len(cases), verdicts=len(marks), unreadable=marks.count(None)
    )
    is_erratic = False
    if not verdicts.orders_known:
        audit.concerns.append(
            "the file does not keep the order in which the answers were shown, so whether it "
            "favours a slot is unknown"
        )
    elif not verdicts.are_ratings:
        is_erratic = _check_orders(audit, cases)
    if not verdicts.are_ratings:
        _check_length(audit, cases)
    if labelled := [case for case in cases if case.tests_the_judge()]:
        _check_people(audit, labelled, verdicts.are_ratings)
    audit.trusted, _ = _merit(audit.kappa)
    audit.standing, finding = _decide(audit, is_erratic)
    audit.set_aside = len({case.key for case in cases if case.set_aside and case.people})
    audit.labels_needed = _labels_needed(audit)
    if audit.trusted and verdicts.is_patchy:
        finding = _check_sample(audit, labelled, verdicts.are_ratings) or finding
    audit.reason = _reason(audit, finding, verdicts.leak)
    audit.concerns += _kinship(verdicts, judge, cases)
    if audit.unreadable:
        audit.concerns.append(_no_verdict(audit))
    return audit


def _no_verdict(audit: JudgeAudit) -> str:
    return f"{audit.unreadable:,} of its {audit.verdicts:,} replies had no verdict"


def _check_orders(audit: JudgeAudit, cases: Sequence[Case]) -> bool:
    """Returns whether the order clearly sways the judge."""
    given = [case.given[audit.name] for case in cases]
    shown = Counter(in_order(mark, order) for marks in given for order, mark in marks.items())
    if decisive := shown["A"] + shown["B"]:
        audit.first_slot_rate = shown["A"] / decisive
    audit.by_order = {order: Agreement() for order in ORDERS if any(order in m for m in given)}
    both = [case for case in cases if len(case.given[audit.name]) == 2]
    if not both:
        audit.concerns.append("it saw each pair in one order, so a favoured slot would go unseen")
        return False
    if lone := len(cases) - len(both):
        audit.concerns.append(f"it saw {lone:,} of {len(cases):,} pairs in one order only")
    first, second = ([case.given[audit.name][order] for case in both] for order in ORDERS)
    flips = [a != b for a, b in zip(first, second, strict=True) if a and b]
    audit.consistency = flips.count(False) / len(both)
    audit.kappa_between_orders = kappa(first, second, clusters=[case.unit for case in both])
    is_erratic = wilson(audit.consistency, len(both))[1] < 0.5
    for slot, place in (("A", "first"), ("B", "second")):
        if decisive and wilson(shown[slot] / decisive, decisive)[0] > _LEANING:
            is_erratic = True
            audit.concerns.append(
                f"it chose the answer shown {place} in {shown[slot]:,} of {decisive:,} verdicts"
            )
    if flips and wilson(sum(flips) / len(flips), len(flips))[0] > 0.3:
        audit.concerns.append(
            f"swapping the answers changed its verdict on {sum(flips):,} of {len(flips):,} pairs"
        )
    return is_erratic


def _check_length(audit: JudgeAudit, cases: Sequence[Case]) -> None:
    def longer_won(marks: Iterator[tuple[Case, Mark]]) -> list[bool]:
        return [
            (mark == "A") == (case.lengths[0] > case.lengths[1])
            for case, mark in marks
            if mark in ("A", "B") and len(set(case.lengths)) == 2
        ]

    judges = longer_won((case, strict(case.given[audit.name].values())) for case in cases)
    if peoples := longer_won((case, case.human()) for case in cases):
        audit.people_longer_wins = sum(peoples) / len(peoples)
    if judges:
        audit.longer_wins = sum(judges) / len(judges)
        fair = max(_LEANING, audit.people_longer_wins or 0.0)
        if wilson(audit.longer_wins, len(judges))[0] > fair:
            beside = f", and people in {audit.people_longer_wins:.0%}" if peoples else ""
            audit.concerns.append(
                f"it preferred the longer answer in {audit.longer_wins:.0%} of its wins{beside}"
            )


def _check_people(audit: JudgeAudit, labelled: Sequence[Case], are_ratings: bool) -> None:
    def agreement(cases: Sequence[Case], marks: Sequence[Mark]) -> Agreement:
        people = [case.human() for case in cases]
        found = kappa(
            people,
            marks,
            weights="quadratic" if are_ratings else None,
            clusters=[case.unit for case in cases],
        )
        return Agreement(
            sum(a == b for a, b in zip(people, marks, strict=True)) / len(cases), found
        )

    def overall(cases: Sequence[Case]) -> Agreement:
        return agreement(cases, [strict(case.given[audit.name].values()) for case in cases])

    for order in audit.by_order:
        if seen := [case for case in labelled if order in case.given[audit.name]]:
            audit.by_order[order] = agreement(seen, [c.given[audit.name][order] for c in seen])
    if axes := list({case.axis: None for case in labelled if case.axis}):
        by_axis = {axis: [case for case in labelled if case.axis == axis] for axis in axes}
        audit.axes = {axis: overall(cases) for axis, cases in by_axis.items()}
        labelled = by_axis[min(axes, key=lambda axis: _merit(audit.axes[axis].kappa))]
    found = overall(labelled)
    audit.labelled, audit.agreement, audit.kappa = len(labelled), found.agreement, found.kappa
    cells = Counter((case.human(), strict(case.given[audit.name].values())) for case in labelled)
    for (human, mark), times in cells.items():
        audit.confusion.setdefault(_spelt(human), {})[_spelt(mark)] = times


def _check_sample(audit: JudgeAudit, labelled: Sequence[Case], are_ratings: bool) -> str | None:
    """Withdraws trust that rests on the labels of some answers only, and then says so."""
    sampled = JudgeAudit(name=audit.name, pairs=0, verdicts=0, unreadable=0)
    if cases := [case for case in labelled if not case.is_stray]:
        _check_people(sampled, cases, are_ratings)
    if _merit(sampled.kappa)[0]:
        return None
    audit.trusted = False
    audit.standing, finding = _decide(sampled, is_erratic=False)
    if audit.standing == "failed":
        return finding
    audit.labels_needed = _labels_needed(sampled)
    return "its labels say nothing of the many answers that are new or have changed"


def _merit(found: Kappa | None) -> tuple[bool, float]:
    """Whether a kappa earns trust, and its value."""
    if found is None or found.value is None or found.low is None:
        return False, 1.0
    return found.value >= TRUSTED_KAPPA and found.low > RED_FLAG_KAPPA, found.value


def _spelt(mark: Mark) -> str:
    return "unreadable" if mark is None else mark if isinstance(mark, str) else f"{mark:g}"


def _decide(audit: JudgeAudit, is_erratic: bool) -> tuple[Standing, str | None]:
    """The standing, and the finding behind it if there is one."""
    if found := audit.kappa:
        if audit.trusted:
            return "validated", _against_people(audit, found)
        is_hopeless = found.high is not None and found.high < TRUSTED_KAPPA
        if is_hopeless or audit.labelled >= _FEW_LABELS:
            return "failed", _against_people(audit, found)
    # No label is needed to see that a judge is mostly unreadable, or at odds with itself.
    if audit.verdicts and wilson(audit.unreadable / audit.verdicts, audit.verdicts)[0] > 0.5:
        return "failed", "most of its replies have no verdict"
    if audit.consistency is not None and audit.consistency < 0.5 and is_erratic:
        return "failed", (
            f"it gave the same verdict in both orders on {audit.consistency:.0%} of pairs, "
            "less often than a coin would"
        )
    return "unchecked", f"{count(audit.labelled, 'label')} cannot settle it" if found else None


def _reason(audit: JudgeAudit, finding: str | None, leak: str | None) -> str:
    parts = [finding] if finding else []
    labels = count(audit.set_aside, "label")
    if audit.set_aside and leak:
        parts.append(f"{labels} cannot count, as {leak}")
    elif audit.set_aside:
        parts.append(
            f"{labels} from before this judge cannot count, as it may have been tuned on them"
        )
    if parts and (more := audit.labels_needed):
        verb = "is" if more == 1 else "are"
        parts.append(f"about {more:,} more {verb} needed, on cases not yet labelled")
    return "; ".join(parts) or NEVER_CHECKED


def _labels_needed(audit: JudgeAudit) -> int:
    if audit.standing == "unchecked":
        return _FEW_LABELS - audit.labelled
    found = audit.kappa
    if audit.trusted or not found or found.value is None or found.low is None:
        return 0
    if found.value < TRUSTED_KAPPA:
        return 0
    # An interval narrows with the square root of the number of labels.
    too_wide_by = (found.value - found.low) / (found.value - RED_FLAG_KAPPA)
    return max(1, ceil(audit.labelled * (too_wide_by**2 - 1)))


def _against_people(audit: JudgeAudit, found: Kappa) -> str:
    if found.value is None:
        return "it and people gave one label to everything, so kappa is undefined"
    axis = next((f" on {name}" for name, one in audit.axes.items() if one.kappa == found), "")
    reason = (
        f"its kappa with people{axis} is {found.value:.2f} [{found.low:.2f}, {found.high:.2f}] "
        f"({found.band}) over {count(audit.labelled, 'label')}"
    )
    if found.value < RED_FLAG_KAPPA:
        return f"{reason}, a red flag whatever the raw agreement ({audit.agreement:.0%})"
    if found.value < TRUSTED_KAPPA:
        return f"{reason}, under the {TRUSTED_KAPPA} that trust needs"
    return reason if audit.trusted else f"{reason}, too few to rule out {RED_FLAG_KAPPA}"


def _kinship(verdicts: Verdicts, judge: str, cases: Sequence[Case]) -> list[str]:
    model = verdicts.models.get(judge, judge)
    kin = {
        system: family
        for system in {system: None for case in cases for system in case.systems}
        if (family := shared_family(model, verdicts.models.get(system, system)))
    }
    if not kin:
        return []
    return [
        f"it is of one family ({next(iter(kin.values()))}) with {some(kin)}, and judges tend to "
        "prefer their own family's answers"
    ]
