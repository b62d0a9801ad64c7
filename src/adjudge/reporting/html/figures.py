"""The charts of a single summary, as a notebook shows them."""

from collections.abc import Iterator

from adjudge.analysis.comparisons import Compared
from adjudge.analysis.ranking import Ranking
from adjudge.analysis.scores import Scoreboard
from adjudge.core.summary import Summary
from adjudge.data_contamination.evidence import Contamination
from adjudge.gates.summary import GateSummary
from adjudge.judging.audit_summary import Audit
from adjudge.judging.summary import Judgement
from adjudge.judging.vote_ranking import VoteRanking
from adjudge.reporting.html.parts import Figure
from adjudge.reporting.html.sections import differences, judges, positions, scores
from adjudge.reporting.html.sections.contamination import gap_figure
from adjudge.reporting.html.sections.gates import gate_card
from adjudge.reporting.html.sections.ranking import rank_figures
from adjudge.reporting.html.sections.trials import convergence_figure


def figures_of(summary: Summary) -> Iterator[Figure]:
    match summary:
        case GateSummary():
            yield from filter(None, (gate_card(gate).figure for gate in summary.gates))
        case Judgement():
            if summary.win_rate and summary.win_rate.judged:
                yield judges.win_rate_figure(summary.win_rate)
        case Compared() if summary.contrasts:
            yield differences.contrast_figure(summary.contrasts)
            yield from differences.slice_differences(summary)
        case Ranking():
            yield from rank_figures(summary.ranking)
            if summary.convergence:
                yield convergence_figure(summary.convergence)
        case VoteRanking():
            yield from rank_figures(summary.ranking)
        case Scoreboard():
            yield from scores.score_figures({"": summary})
            for system in summary.systems:
                if system.curve:
                    yield positions.curve_figure(system.name, system.curve)
                if system.curve and system.curve.grid:
                    yield positions.heat_figure(system.name, system.curve)
        case Audit():
            yield from judges.kappa_figures(summary)
        case Contamination() if summary.split:
            yield gap_figure(summary)
