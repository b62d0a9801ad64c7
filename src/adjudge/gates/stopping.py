"""Stops a suite once its gates are decided.

It looks with the same rules, on the same items, as the final decision does, so the two agree.
"""

from collections.abc import Sequence
from dataclasses import replace

from adjudge.core.attempts import StopRule, Unit
from adjudge.core.errors import InputError
from adjudge.core.results import Outcome, SystemResults
from adjudge.gates.evidence import evidence_of
from adjudge.gates.plan import Gate
from adjudge.gates.rules import decide, overall

# A look takes time in proportion to the items so far, so looks are spaced by a share of them.
_FEWEST_BETWEEN_LOOKS = 5
_SHARE_BETWEEN_LOOKS = 0.1


def until_gates_decide(gates: Sequence[Gate], systems: list[SystemResults]) -> StopRule:
    """`systems` list every planned item and have no outcome yet. The rule fills them in."""
    order: list[str] = []
    for system in systems:
        system.stopping_order = order
    next_look = float(_FEWEST_BETWEEN_LOOKS)

    def decided(unit: Unit, weight: float) -> bool:
        nonlocal next_look
        for item, grades in unit:
            order.append(item.id)
            for system in systems:
                system.outcomes[item.id] = [
                    Outcome(trial, g.score, g.status, g.answer, g.category, g.axes)
                    for trial, g in enumerate(grades[system.name])
                ]
        if len(order) < next_look:
            return False
        next_look = len(order) + max(_FEWEST_BETWEEN_LOOKS, _SHARE_BETWEEN_LOOKS * len(order))
        evidence = replace(evidence_of(systems), undrawn=len(systems[0].items) - len(order))
        try:
            return overall(decide(gate, evidence) for gate in gates) != "inconclusive"
        except InputError:
            return True  # The grades do not fit a gate. The final decision says how.

    return decided
