"""Which items count against each gate that did not pass."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from adjudge.analysis.metric_names import parse_metric
from adjudge.analysis.metrics import Assumption, measure
from adjudge.core.results import Results, SystemResults
from adjudge.gates.evidence import Evidence, evidence_of, set_apart
from adjudge.gates.plan import COUNTS, LIMITS, MARGINS, Gate
from adjudge.gates.rules import USAGE, failed_items, regressed_items
from adjudge.gates.summary import GateResult, GateSummary
from adjudge.stats.significance import TINY
from adjudge.stats.trials import Floats


def items_against(
    summary: GateSummary, results: Mapping[str, Results]
) -> dict[tuple[str, str], list[str]]:
    """The gates' names, by suite and the candidate's id. Its results come last in each suite."""
    unpaired = {suite.name for suite in summary.suites if suite.unpaired}
    names = defaultdict(list)
    for gate in summary.gates:
        if gate.decision == "pass" or gate.value is None:
            continue
        for suite in gate.suites or [gate.suite]:
            systems = results[suite].systems
            whole = set_apart(*systems) if suite in unpaired else evidence_of(systems)
            for item in _against(gate, whole.sliced(gate.slice)):
                names[suite, item].append(gate.name)
    return dict(names)


def _against(result: GateResult, evidence: Evidence) -> list[str]:
    candidate, items = evidence.candidate, evidence.items
    if result.rule in LIMITS:
        usage, bound = USAGE[result.rule], 0 if result.rule == "max_truncated" else result.bound
        made = {item: candidate.outcomes.get(item, []) for item in items}
        return [item for item in items if any((usage(o) or 0) > bound for o in made[item])]
    # What is missing never fails a gate, but it can keep one from passing.
    ours: Assumption = "best" if result.decision == "fail" else "worst"
    theirs: Assumption = "worst" if ours == "best" else "best"
    rule: dict[str, Any] = {result.rule: result.bound}
    gate = evidence.on_own_score(Gate(result.suite, metric=result.metric, axis=result.axis, **rule))
    if result.rule in COUNTS:
        counted = failed_items if result.rule == "max_failures" else regressed_items
        return counted(gate, evidence, ours)
    scores = _scores(gate, candidate, items, ours)
    is_against = scores < (candidate.pass_mark or 1) - TINY
    if result.rule in MARGINS and evidence.baseline and not evidence.unpaired:
        fell = scores < _scores(gate, evidence.baseline, evidence.pairing.baseline, theirs) - TINY
        # A candidate can fall short of `better_by` without losing any item.
        if fell.any() or result.rule != "better_by":
            is_against = fell
    return [item for item, counts in zip(items, is_against, strict=True) if counts]


def _scores(gate: Gate, system: SystemResults, items: list[str], assume: Assumption) -> Floats:
    """Each item's in [0, 1], or NaN. The mean stands in for a metric that single items lack."""
    if gate.axis and gate.axis not in system.outcomes.axes:  # One suite of several may lack it.
        return np.full(len(items), np.nan)
    metric = gate.metric if parse_metric(gate.metric).kind in ("passes", "vote") else "mean"
    return measure(system, metric, items=items, axis=gate.axis, assume=assume).scores.values
