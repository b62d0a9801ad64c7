"""What a judge found, and how far it can be believed."""

from collections.abc import Iterator

from msgspec import structs

from adjudge.core.judge_standing import standing_words
from adjudge.core.numbers import rate
from adjudge.core.secrets import redacted
from adjudge.core.text import count
from adjudge.judging.audit import RED_FLAG_KAPPA, TRUSTED_KAPPA
from adjudge.judging.audit_summary import Audit
from adjudge.judging.disagreements import Disagreement
from adjudge.judging.summary import WinRate
from adjudge.reporting.blocks import Grid, Heading, Line, Quote
from adjudge.reporting.findings import Findings
from adjudge.reporting.html.charts.axes import ChartAxis, score_axis
from adjudge.reporting.html.charts.forest import Bar, Forest, ForestRow
from adjudge.reporting.html.parts import Figure, Fold, Part
from adjudge.reporting.views.audits import (
    HELD_OUT_NOTE,
    STANDING_TONES,
    audit_view,
    difference_name,
    difference_text,
    disagreement_texts,
    disagreement_title,
    kappa_and_interval,
)
from adjudge.reporting.views.judged import judged_findings
from adjudge.reporting.views.wording import TONES, rate_and_interval

# `adjudge audit` lists all, and whole. These keep the page small.
_MOST_DISAGREEMENTS, _LONGEST_TEXT = 50, 6000


def judgement(found: Findings) -> Iterator[Part]:
    if (summary := found.judgement) is None:
        return
    blocks = judged_findings(summary)
    if summary.win_rate and summary.win_rate.judged:
        yield win_rate_figure(summary.win_rate)
        blocks = [block for block in blocks if isinstance(block, Line)]
    yield from blocks


def win_rate_figure(rates: WinRate) -> Figure:
    estimates = {
        "as judged, a win only in both orders" if rates.strict else "as judged": rates.judged,
        "at equal length": rates.length_controlled,
        f"corrected by {count(rates.labels, 'human label')}": rates.corrected,
    }
    rows: list[ForestRow | str] = [
        ForestRow.of(name, found, rate_and_interval(found))
        for name, found in estimates.items()
        if found
    ]
    return Figure(
        f"How often {rates.candidate} beats {rates.baseline}",
        Forest(rows, score_axis(None, "win rate"), Bar(0.5, "even")),
        "A tie is half a win. The line is the 95% interval.",
    )


def audit(summary: Audit) -> Iterator[Part]:
    yield from kappa_figures(summary)
    yield from _kappa_differences(summary)
    judges = summary.judges
    shares = {
        "agrees with people": [judge.agreement for judge in judges],
        "same in both orders": [judge.consistency for judge in judges],
        "winner shown first": [judge.first_slot_rate for judge in judges],
        "winner was longer": [judge.longer_wins for judge in judges],
    }
    shares = {title: column for title, column in shares.items() if set(column) != {None}}
    rows = [
        [
            judge.name,
            f"{judge.pairs:,}",
            f"{judge.unreadable:,}",
            *("-" if (share := column[at]) is None else rate(share) for column in shares.values()),
        ]
        for at, judge in enumerate(judges)
    ]
    yield Grid(["judge", "ratings" if summary.ratings else "pairs", "no verdict", *shares], rows)
    if "same in both orders" in shares:
        yield Line(
            "Each pair was shown in both orders. A fair judge gives the same verdict in both, so "
            "its winner is the one shown first half of the time.",
            "note",
        )
    for judge in judges:
        if judge.kappa is None or judge.kappa.value is None:
            words = standing_words(judge.standing, judge.reason)
            yield Line(f"{judge.name} {words}.", STANDING_TONES[judge.standing])
    checks = audit_view(structs.replace(summary, disagreements=None))
    yield Fold("Every check, judge by judge", checks)
    if summary.disagreements:
        yield from _disagreements(summary.disagreements)


def _kappa_differences(summary: Audit) -> Iterator[Figure]:
    rows: list[ForestRow | str] = [
        ForestRow.of(
            difference_name(one),
            one.difference,
            f"{one.verdict}: {difference_text(one)}",
            TONES[one.verdict],
        )
        for one in summary.kappa_differences
        if one.difference
    ]
    if rows:
        yield Figure(
            "Which judge agrees more with people",
            Forest(rows, ChartAxis(-2, 2, title="difference in kappa"), Bar(0, "no difference")),
            "Two judges are compared on the labels that count for both. The 95% intervals hold "
            "for all pairs at once.",
        )


def _disagreements(listed: list[Disagreement]) -> Iterator[Part]:
    yield Heading(f"{count(len(listed), 'disagreement')} with people")
    yield HELD_OUT_NOTE
    by_judge: dict[str, list[Disagreement]] = {}
    for one in listed:
        by_judge.setdefault(one.judge, []).append(one)
    each = max(1, _MOST_DISAGREEMENTS // len(by_judge))
    shown = [one for own in by_judge.values() for one in own[:each]]
    for one in shown:
        yield Fold(disagreement_title(one), list(map(_shortened, disagreement_texts(one))))
    if left_out := len(listed) - len(shown):
        yield Line(f"`adjudge audit --disagreements` lists {left_out:,} more.", "note")


def _shortened(quote: Quote) -> Quote:
    """Its start and its end, where a verdict stands."""
    # Redacted first, since a secret that is cut in two could no longer be found.
    text, half = redacted(quote.text), _LONGEST_TEXT // 2
    if len(text) <= _LONGEST_TEXT:
        return quote
    return Quote(f"{quote.label}, shortened", f"{text[:half]}\n[…]\n{text[-half:]}")


def kappa_figures(summary: Audit) -> Iterator[Figure]:
    rows = [
        ForestRow(
            judge.name,
            kappa.value,
            kappa.value if kappa.low is None else kappa.low,
            kappa.value if kappa.high is None else kappa.high,
            ("trusted: " if judge.trusted else "") + kappa_and_interval(kappa),
            STANDING_TONES[judge.standing],
        )
        for judge in summary.judges
        if (kappa := judge.kappa) and kappa.value is not None
    ]
    if rows:
        rows.sort(key=lambda row: -row.value)
        bar = Bar(TRUSTED_KAPPA, f"trust needs {TRUSTED_KAPPA}")
        yield Figure(
            "Agreement with people's labels",
            Forest(list(rows), ChartAxis(-1, 1, title="kappa"), bar),
            "Kappa is agreement beyond chance: 0 is none, and 1 is full. Trust also needs the "
            f"whole 95% interval above {RED_FLAG_KAPPA}.",
        )
