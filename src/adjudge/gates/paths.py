"""How each gate's interval narrowed, in the suites that chose when to stop."""

from collections.abc import Mapping

from adjudge.analysis.stop_paths import Look, lead_path, score_path
from adjudge.core.results import Results
from adjudge.gates.evidence import evidence_of
from adjudge.gates.summary import GateSummary


def gate_paths(summary: GateSummary, results: Mapping[str, Results]) -> dict[str, list[Look]]:
    """By the gate's name. Each suite's results hold the baseline, if any, and the candidate."""
    paths = {}
    for gate in summary.gates:
        if gate.estimate is None or gate.judge == "corrected" or gate.metric == "bayes":
            continue
        systems = results[gate.suite].systems
        if systems[-1].stopping_order is None:
            continue
        seen = evidence_of(systems).sliced(gate.slice)
        if gate.rule == "at_least" or seen.baseline is None:
            path = score_path(seen.candidate, seen.items, gate.metric, axis=gate.axis)
        else:
            sides = seen.baseline, seen.candidate, seen.pairing
            path = lead_path(*sides, gate.metric, axis=gate.axis, relative=gate.relative)
        if path:
            paths[gate.name] = path
    return paths
