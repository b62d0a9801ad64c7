"""What a judge's word is worth to a gate."""

from msgspec import structs

from adjudge.gates.changes import lead_of
from adjudge.gates.plan import MARGINS, Gate
from adjudge.gates.summary import GateResult
from adjudge.graders.judges.standing import Judged
from adjudge.stats.estimate import Estimate


def corrected_estimate(gate: Gate, judged: Judged | None) -> Estimate | None:
    """What the gate measures, from the win rate that human labels corrected, if that covers it."""
    rate = judged.corrected if judged and gate.is_overall_mean else None
    if rate is None or gate.rule not in ("at_least", *MARGINS):
        return None
    if gate.rule == "at_least":
        return rate
    if not gate.relative:
        return lead_of(rate)
    if rate.high >= 1:
        return None
    value, low, high = ((2 * end - 1) / (1 - end) for end in (rate.value, rate.low, rate.high))
    return structs.replace(rate, value=value, low=low, high=high)


def weigh_judge(result: GateResult, judged: Judged) -> None:
    result.judge = "trusted" if judged.standing == "validated" else "untrusted"
    if result.judge == "untrusted":
        result.obstacles.append(
            "a judged gate cannot pass until its judge is trusted or its win rate is corrected "
            f"by human labels ({judged.reason.rstrip('.')})"
        )
