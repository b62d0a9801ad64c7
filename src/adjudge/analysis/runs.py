"""What `run` and `grade` report beyond the scores: where the run is, and what it used."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct, structs

from adjudge.analysis.comparisons import Compared
from adjudge.core.attempts import StopRule, Unit
from adjudge.core.results import Results, SystemResults
from adjudge.core.text import count
from adjudge.stats.anytime import Watch

_NOTEWORTHY = {
    "near_miss": "scored 0 for differing from the target only in case or punctuation",
    "timeout": "scored 0 because grading ran out of time",
}


class Spending(Struct, frozen=True):
    """`cost` is in dollars, and None where no price is known."""

    name: str
    input_tokens: int
    output_tokens: int
    cost: float | None


class EarlyStop(Struct, frozen=True):
    """The run was decided after `items` of `planned_items`."""

    items: int
    planned_items: int
    calls_saved: int


class RunSummary(Compared, kw_only=True):
    """`out` is the run folder."""

    suite: str
    out: str
    usage: list[Spending]
    early_stop: EarlyStop | None = None


def summarise_run(
    results: Results, compared: Compared, out: str, stop: EarlyStop | None = None
) -> RunSummary:
    notes = [note for system in results.systems for note in _grading_notes(system)]
    return RunSummary(
        **structs.asdict(compared) | {"warnings": [*compared.warnings, *notes]},
        suite=results.systems[0].suite or "",
        out=out,
        usage=[spending(system) for system in results.systems],
        early_stop=stop,
    )


def spending(system: SystemResults) -> Spending:
    read = wrote = 0
    cost = None
    for outcome in system.every_outcome():
        read += outcome.input_tokens
        wrote += outcome.output_tokens
        if outcome.cost is not None:
            cost = (cost or 0.0) + outcome.cost
    return Spending(system.name, read, wrote, cost)


def early_stop(results: Results, planned_items: int, trials: int) -> EarlyStop | None:
    """What stopping saved, if the run did stop before its end."""
    order = results.systems[0].stopping_order
    if order is None or len(order) >= planned_items:
        return None
    made = sum(len(outcomes) for system in results.systems for outcomes in system.outcomes.values())
    return EarlyStop(
        len(order), planned_items, planned_items * trials * len(results.systems) - made
    )


def until_one_is_better(baseline: str, candidate: str) -> StopRule:
    watch = Watch(0.0, low=-1.0)

    def decided(unit: Unit, weight: float) -> bool:
        leads = []
        for _, grades in unit:
            before, after = (
                [grade.score for grade in grades[name] if grade.score is not None]
                for name in (baseline, candidate)
            )
            if before and after:
                leads.append(sum(after) / len(after) - sum(before) / len(before))
        return (
            bool(leads) and watch.add(sum(leads) / len(leads), weight * len(leads) / len(unit)) != 0
        )

    return decided


def _grading_notes(system: SystemResults) -> Iterator[str]:
    kinds = Counter(o.category for o in system.every_outcome() if o.score is not None)
    for category, meaning in _NOTEWORTHY.items():
        if kinds[category]:
            yield f"{system.name}: {count(kinds[category], 'attempt')} {meaning}"
