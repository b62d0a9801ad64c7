"""A dry run: what a plan would ask and cost, and which gates its suites are too small for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec import structs

from adjudge.analysis.metric_names import parse_metric
from adjudge.analysis.pairing import Pairing, info_of, trial_counts
from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.core.notices import Notice, distinct
from adjudge.core.outcomes import Outcome, Outcomes
from adjudge.core.results import ItemInfo, SystemResults
from adjudge.core.text import CHARACTERS_A_TOKEN
from adjudge.gates.decision import GateRun
from adjudge.gates.evidence import Evidence
from adjudge.gates.plan import MARGINS, Gate
from adjudge.gates.planned_suite import PlannedSuite
from adjudge.gates.rules import decide
from adjudge.gates.summary import Forecast, GateOutlook, SuiteForecast
from adjudge.importers.runs import is_run
from adjudge.providers.provider import Provider
from adjudge.store.reader import reading
from adjudge.suites.suite import Suite

_ASSUMED_LONGEST_REPLY = 1024
_MOST_ITEMS_TRIED = 2**16


def forecast_plan(gate_run: GateRun, out: Path) -> Forecast:
    until_decided = gate_run.until_decided
    suites, shapes, notices = [], {}, list(gate_run.notices)
    for name in gate_run.plan.suites:
        if planned := gate_run.to_run.get(name):
            shapes[name] = planned.mock_evidence()
            suites.append(_to_ask(planned, out, notices))
        else:
            shapes[name] = gate_run.evidence[name].evidence
            suites.append(SuiteForecast(name, len(shapes[name].items)))
    gates = [
        outlook(gate, shapes[gate.suite], until_decided and gate.suite in gate_run.to_run)
        for gate in gate_run.plan.gates
    ]
    if until_decided:
        notices.append(
            Notice("cost-estimate", "stopping early can only lower the calls and the cost")
        )
    return Forecast(
        calls=sum(suite.calls for suite in suites),
        cost_low=_total([suite.cost_low for suite in suites]),
        cost_high=_total([suite.cost_high for suite in suites]),
        suites=suites,
        gates=gates,
        notices=distinct(notices),
    )


def outlook(gate: Gate, evidence: Evidence, stops_early: bool = False) -> GateOutlook:
    """Tries the gate on the best results that its items allow, and a margin also on a tie."""
    shape = evidence.sliced(gate.slice)
    size, system = len(shape.items), shape.candidate
    if gate.rule not in ("at_least", *MARGINS):
        return GateOutlook(gate.name, size, "yes")
    plain = structs.replace(gate, slice={}, axis=None)
    trials = int(trial_counts(system, shape.items).max())
    stops_early |= system.stopping_order is not None

    def alike(items: list[str]) -> dict[str, ItemInfo]:
        """Independent items, with the suite's mix of classes if the metric is about those."""
        if parse_metric(gate.metric).kind != "classes":
            return {}
        classes = Counter(info_of(system, item).target for item in shape.items)
        mix = [
            target
            for target, n in classes.items()
            for _ in range(max(1, round(n * len(items) / size)))
        ]
        return {item: ItemInfo(target=target) for item, target in zip(items, cycle(mix))}

    def passes(items: list[str], baseline_right: float, known: bool = True) -> bool:
        like = system if known else replace(system, items=alike(items), largest_cluster=1)
        before = _imagined(like, items, trials, baseline_right, stops_early)
        after = _imagined(like, items, trials, 1.0, stops_early)
        tried = Evidence(before, after, Pairing(items, items), unpaired=shape.unpaired)
        return decide(plain, tried).decision == "pass"

    def needs(baseline_right: float) -> int | None:
        def enough(number: int) -> bool:
            with suppress(InputError):  # Too few to have the class.
                return passes([str(item) for item in range(number)], baseline_right, known=False)
            return False

        unreachable = gate.rule == "no_worse_than" and gate.bound == 0 and baseline_right == 1
        most = 4
        while not unreachable and most * trials <= _MOST_ITEMS_TRIED:
            if enough(most):
                return bisect_left(range(most), True, lo=2, key=enough)
            most *= 2
        return None

    # A relative change needs a baseline that can be told from zero.
    weakest = (0.25, 0.5, 0.75) if gate.relative else (0.0,)
    if not any(passes(shape.items, right) for right in weakest):
        return GateOutlook(gate.name, size, "never", needs(weakest[len(weakest) // 2]))
    if gate.rule == "no_worse_than" and not passes(shape.items, 1.0):
        return GateOutlook(gate.name, size, "if-better", needs(1.0))
    return GateOutlook(gate.name, size, "yes")


def _imagined(
    like: SystemResults, items: list[str], trials: int, right: float, stops_early: bool
) -> SystemResults:
    """Results in which the first share of `items` is `right` in every trial, and the rest wrong."""
    rows = [[Outcome(t, score, answer=str(score)) for t in range(trials)] for score in (0.0, 1.0)]
    outcomes = {item: rows[place < right * len(items)] for place, item in enumerate(items)}
    order = items if stops_early else None
    return replace(
        like, outcomes=Outcomes.of(outcomes), pending={}, stopping_order=order, pass_mark=None
    )


class _Calls(NamedTuple):
    """Those that one model has yet to get, and the tokens of their prompts."""

    provider: Provider
    calls: int
    tokens: float
    is_judge: bool = False


def _to_ask(planned: PlannedSuite, out: Path, notices: list[Notice]) -> SuiteForecast:
    work = list(_calls_left(planned, out))
    costs = [_cost(calls, notices) for calls in work]
    if not planned.evaluation.suite.asks_once:
        text = "an attempt may take several calls, and only its first is counted"
        notices.append(Notice("cost-estimate", text).about(planned.name))
    if planned.evaluation.grading.asking:
        text = "the calls that graders make to a judge or a reader are not counted"
        notices.append(Notice("cost-estimate", text).about(planned.name))
    low, high = (_total([cost[end] if cost else None for cost in costs]) for end in (0, 1))
    calls, stored = (
        sum(one.calls for one in work),
        planned.baseline.use if planned.baseline else None,
    )
    return SuiteForecast(planned.name, len(planned.items), calls, low, high, stored)


def _calls_left(planned: PlannedSuite, out: Path) -> Iterator[_Calls]:
    systems, trials = planned.evaluation.systems, planned.trials
    for name, system in systems.items():
        tokens = _prompt_tokens(system.suite, planned.items)
        stored = _stored(out / planned.answers_name, name, trials)
        left = {item: trials - stored.get(item, 0) for item in tokens}
        yield _Calls(system.provider, sum(left.values()), sum(tokens[i] * left[i] for i in tokens))
    if judges := planned.judges:
        tokens = _prompt_tokens(planned.evaluation.suite, planned.items)
        every = len(tokens) * trials * (len(planned.contestants) if judges.judging.rubric else 2)
        for name, judge in judges.systems.items():
            calls = max(0, every - sum(_stored(out / planned.folder_name, name, 1).values()))
            yield _Calls(judge.provider, calls, calls * fmean(tokens.values()), is_judge=True)


def _prompt_tokens(suite: Suite, items: Sequence[Item]) -> dict[str, float]:
    return {
        item.id: sum(len(message.content) for message in suite.messages(item)) / CHARACTERS_A_TOKEN
        for item in items
    }


def _cost(work: _Calls, notices: list[Notice]) -> tuple[float, float] | None:
    """The least and the most, in dollars; None where a price is not known."""
    model = work.provider.model
    if model.price_in is None or model.price_out is None:
        if not work.calls or work.provider.is_free:
            return 0.0, 0.0
        text = f"for the cost of {model.label}, give its price_in and price_out"
        notices.append(Notice("unknown-price", text))
        return None
    if (longest := model.max_tokens) is None:
        longest = _ASSUMED_LONGEST_REPLY
        text = (
            f"{model.label} has no max_tokens, so its replies are taken to be at most "
            f"{longest:,} tokens; a reasoning model can write far more"
        )
        notices.append(Notice("cost-estimate", text))
    answers = 2 * _ASSUMED_LONGEST_REPLY * work.calls if work.is_judge else 0
    most = (work.tokens + answers) * model.price_in + work.calls * longest * model.price_out
    return work.tokens * model.price_in / 1e6, most / 1e6


def _stored(folder: Path, system: str, trials: int) -> dict[str, int]:
    """How many of each item's trials need not be asked again."""
    done: dict[str, int] = {}
    if is_run(folder):
        with reading(folder) as run:
            for item, outcome in run.outcomes(system):
                done[item] = done.get(item, 0) + (
                    outcome.trial < trials and outcome.status != "error"
                )
    return done


def _total(costs: Sequence[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs), 0.0)
