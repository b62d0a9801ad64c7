"""What `demo` returns."""

from adjudge.analysis.contrasts import Contrast
from adjudge.analysis.scores import SystemScore
from adjudge.core.summary import Exit, Summary
from adjudge.gates.summary import GateSummary


class Demo(Summary, kw_only=True):
    """`systems` and `comparison` are A's and B's on the ordinary requests.

    `decisions` has one entry for each candidate. `kept` names the files in `out` that differ from
    the example's and were left alone.
    """

    note: str
    systems: list[SystemScore]
    comparison: Contrast
    decisions: list[GateSummary]
    out: str
    kept: list[str]
    report: str | None

    @property
    def exit_status(self) -> int:
        # A failed gate is the lesson here, not a fault.
        unfinished = any(decision.incomplete for decision in self.decisions)
        return Exit.INCOMPLETE if unfinished else Exit.DONE
