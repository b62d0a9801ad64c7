"""Stops a suite once its gates are decided.

It looks with the same rules, on the same items, as the final decision does, so the two agree.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from adjudge.analysis.early_stopping import Look, lead_path, score_path
from adjudge.core.attempts import StopRule, Unit
from adjudge.core.errors import InputError
from adjudge.core.outcomes import Outcome, Outcomes
from adjudge.core.results import Results, SystemResults
from adjudge.gates.evidence import evidence_of
from adjudge.gates.origins import beside
from adjudge.gates.plan import Gate
from adjudge.gates.rules import decide, needs_every_item, overall
from adjudge.gates.summary import GateSummary

# A look takes time in proportion to the items so far, so looks are spaced by a share of them.
_FEWEST_BETWEEN_LOOKS = 5
_SHARE_BETWEEN_LOOKS = 0.1


def until_gates_decide(
    gates: Sequence[Gate], systems: list[SystemResults], stored: SystemResults | None = None
) -> StopRule:
    """`systems` list every planned item and have no outcome yet. The rule fills them in.

    With a `stored` baseline, they are the candidate alone.
    """
    order: list[str] = []
    made: dict[str, dict[str, list[Outcome]]] = {system.name: {} for system in systems}
    for system in systems:
        system.stopping_order = order
    next_look = float(_FEWEST_BETWEEN_LOOKS)

    def decided(unit: Unit, weight: float) -> bool:
        nonlocal next_look
        for item, grades in unit:
            order.append(item.id)
            for system in systems:
                made[system.name][item.id] = [
                    Outcome(trial, g.score, g.status, g.answer, g.category, g.axes)
                    for trial, g in enumerate(grades[system.name])
                ]
        if len(order) < next_look:
            return False
        next_look = len(order) + max(_FEWEST_BETWEEN_LOOKS, _SHARE_BETWEEN_LOOKS * len(order))
        for system in systems:
            system.outcomes = Outcomes.of(made[system.name])
        sides = [beside(stored, systems[0]), *systems] if stored else systems
        evidence = replace(evidence_of(sides), undrawn=len(systems[0].items) - len(order))
        try:
            return (
                overall(decide(gate, evidence.for_gate(gate)) for gate in gates) != "inconclusive"
            )
        except InputError:
            return True  # The grades do not fit a gate. The final decision says how.

    return decided


def gate_paths(summary: GateSummary, results: Mapping[str, Results]) -> dict[str, list[Look]]:
    """By the gate's name. Each suite's results hold the baseline, if any, and the candidate."""
    paths = {}
    for gate in summary.gates:
        if gate.average or needs_every_item(gate.metric):
            continue
        if gate.estimate is None or gate.judge == "corrected":
            continue
        systems = results[gate.suite].systems
        if systems[-1].stopping_order is None:
            continue
        seen = evidence_of(systems).sliced(gate.slice)
        axis = gate.axis if gate.axis in seen.candidate.outcomes.axes else None
        if gate.rule == "at_least" or seen.baseline is None:
            path = score_path(seen.candidate, seen.items, gate.metric, axis=axis)
        else:
            sides = seen.baseline, seen.candidate, seen.pairing
            path = lead_path(*sides, gate.metric, axis=axis, relative=gate.relative)
        if path:
            paths[gate.name] = path
    return paths
