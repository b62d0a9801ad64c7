"""Systems in order, with their rank ranges."""

from adjudge.analysis.convergence import Settling
from adjudge.analysis.ranking import Ranked, Ranking
from adjudge.core.numbers import rate
from adjudge.core.text import count
from adjudge.reporting.blocks import Block, Grid, Heading, Line
from adjudge.reporting.views.comparisons import doubt_sentence
from adjudge.reporting.views.scores import average_note, interval_notes, metric_notes, status_lines
from adjudge.reporting.views.wording import amount, rate_and_interval, shown_on

_RACE_NOTE = (
    "Each score is on the items that the system answered before it was dropped. Two systems are "
    "compared on the items that both answered. The ranges must hold all at once, so they may not "
    "show every drop that the race made."
)


def ranking(summary: Ranking) -> list[Block]:
    if not summary.ranking:
        return [Line("Too little was scored to rank.", "bad"), *status_lines(summary.systems)]
    systems = {system.name: system for system in summary.systems}
    beside = summary.metric == "bayes"
    is_race = summary.ranking[0].items is not None
    rows = []
    for entry in summary.ranking:
        system = systems[entry.name]
        score = rate_and_interval(entry.score, shown_on(summary.metric, system.scale))
        mean = [rate(system.metrics["mean"].value, system.scale)] if beside else []
        items = [f"{entry.items:,}"] if is_race else []
        rows.append([str(entry.rank), rank_range(entry), entry.name, *items, score, *mean])
    header = ["rank", "could be", "system", *(["items"] if is_race else []), summary.metric]
    header += ["mean"] if beside else []
    where = "After a race." if is_race else f"On {count(summary.items, 'item')}."
    return [
        Grid(header, rows, "rllrrr"),
        Line(f"{where} {leaders(summary.ranking)}{doubted_lead(summary)}", "strong"),
        *status_lines(summary.systems),
        Line('"Could be" holds every rank that the data cannot rule out.', "note"),
        *([Line(_RACE_NOTE, "note")] if is_race else []),
        *average_note(summary),
        *interval_notes((summary.metric, entry.score) for entry in summary.ranking),
        *metric_notes([summary.metric]),
        *_convergence(summary.convergence),
    ]


def doubted_lead(summary: Ranking) -> str:
    """To follow the sentence that names the leader."""
    if (lead := summary.doubted) is None:
        return ""
    size = amount(lead.difference.value, shown_on(lead.metric, lead.scale))
    return f" It leads {lead.baseline} by {size}. {doubt_sentence(lead)}"


def rank_range(entry: Ranked) -> str:
    low, high = entry.rank_low, entry.rank_high
    return str(low) if low == high else f"{low} to {high}"


def leaders(ranking: list[Ranked], end: str = ".") -> str:
    """Who could be first."""
    first = [entry.name for entry in ranking if entry.rank_low == 1]
    if len(ranking) == 1:
        return f"There is no other system to rank it against{end}"
    if len(first) == 1:
        return (
            f"{first[0]} is "
            f"{'clearly first' if ranking[0].rank_high == 1 else 'first of these'}{end}"
        )
    if len(first) == 2:
        return f"Either {first[0]} or {first[1]} could be first{end}"
    return f"Any of {len(first):,} systems could be first{end}"


def _convergence(points: list[Settling]) -> list[Block]:
    if not points:
        return []
    metrics = list({point.metric: None for point in points})
    cells = {
        (p.trials, p.metric): f"{p.tau:.2f}"
        + ("" if p.metric == "bayes" else f" ({p.tau_own:.2f})")
        for p in points
    }
    rows = [
        [f"{trials:,}", *(cells.get((trials, metric), "") for metric in metrics)]
        for trials in sorted({point.trials for point in points})
    ]
    return [
        Heading("How the ranking settles"),
        Grid(["trials", *metrics], rows, "r" * (1 + len(metrics))),
        Line(
            "Each row ranks the systems on that many resampled trials. It shows how well that "
            "agrees with the ranking by the mean of all trials (Kendall's tau; 1 is the same "
            "order). In brackets: the agreement with the ranking by the same metric on all trials.",
            "note",
        ),
    ]
