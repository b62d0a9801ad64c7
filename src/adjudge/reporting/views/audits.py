"""How far each judge can be believed."""

from adjudge.core.judge_standing import JudgeStanding, Standing, standing_words
from adjudge.core.numbers import rate
from adjudge.core.text import count
from adjudge.judging.audit import JudgeAudit
from adjudge.judging.audit_summary import Audit, KappaDifference
from adjudge.judging.disagreements import Disagreement
from adjudge.judging.verdicts import Mark
from adjudge.reporting.blocks import Block, Grid, Heading, Line, Quote, Tone
from adjudge.reporting.views.wording import TONES, rate_and_interval
from adjudge.stats.agreement import Kappa

STANDING_TONES: dict[Standing, Tone] = {"validated": "good", "failed": "bad", "unchecked": "unsure"}
HELD_OUT_NOTE = Line(
    "Half of the labels are held out and never listed, to test a tuned judge.", "note"
)


def audit_view(summary: Audit) -> list[Block]:
    blocks: list[Block] = []
    win_rates = {rates.name: rates for rates in summary.win_rates}
    for judge in summary.judges:
        words = f"It {standing_words(judge.standing, judge.reason)}."
        blocks += [Heading(judge.name), Line(words, STANDING_TONES[judge.standing])]
        blocks += [Grid(["check", "result"], _checks(judge, summary.ratings), "ll")]
        blocks += _confusion(judge)
        if (rates := win_rates.get(judge.name)) and rates.judged:
            blocks.append(Line(f"By this judge, B wins {rate_and_interval(rates.judged)}."))
            if rates.corrected:
                corrected = rate_and_interval(rates.corrected)
                blocks.append(Line(f"Corrected by the labels, if a random sample: {corrected}."))
    if summary.people:
        rows = [
            [" and ".join(one.names) or "any two", f"{one.items:,}", kappa_text(one.kappa)]
            for one in summary.people
        ]
        blocks += [Heading("Among the people"), Grid(["people", "items", "kappa"], rows, "lrl")]
    if summary.kappa_differences:
        compared = list(map(_difference, summary.kappa_differences))
        header = ["judges", "labels", "difference in kappa", "verdict"]
        blocks += [Heading("Agreement with people, compared"), Grid(header, compared, "lrrl")]
    if any(judge.kappa for judge in summary.judges):
        weighted = ", weighted by distance squared" if summary.ratings else ""
        blocks += [
            Line(f"Kappa is agreement beyond chance{weighted}: 0 is none, 1 is full.", "note"),
            Line("Trust needs a kappa of 0.6, with its 95% interval above 0.4.", "note"),
        ]
    if summary.disagreements is not None:
        blocks += _disagreements(summary, summary.disagreements)
    return blocks


def _difference(one: KappaDifference) -> list[str | Line]:
    verdict = Line(one.verdict, TONES[one.verdict]) if one.difference else ""
    return [difference_name(one), f"{one.labels:,}", difference_text(one), verdict]


def difference_name(one: KappaDifference) -> str:
    return f"{one.second} minus {one.first}" + (f", on {one.axis}" if one.axis else "")


def difference_text(one: KappaDifference) -> str:
    if (found := one.difference) is None:
        return "undefined"
    return f"{found.value:+.2f} [{found.low:+.2f}, {found.high:+.2f}]"


def _disagreements(summary: Audit, listed: list[Disagreement]) -> list[Block]:
    if not summary.has_labels:
        return [Line("There are no labels to disagree with; make some with `adjudge label`.")]
    blocks: list[Block] = [Heading(count(len(listed), "disagreement")), HELD_OUT_NOTE]
    for one in listed:
        blocks += [Line(""), Line(disagreement_title(one), "strong"), *disagreement_texts(one)]
    return blocks


def disagreement_title(one: Disagreement) -> str:
    about = f"Item {one.item}" + (f", {one.axis}" if one.axis else "")
    said = f"people say {_chosen(one, one.human)}; {one.judge} says {_chosen(one, one.verdict)}"
    return f"{about}: {said}"


def disagreement_texts(one: Disagreement) -> list[Quote]:
    request = [Quote("Request", one.input)] if one.input else []
    answers = (Quote(*answer) for answer in zip(one.systems, one.answers, strict=False))
    return [*request, *answers, *(Quote("Reasons", text) for text in one.reasons)]


def _chosen(one: Disagreement, mark: Mark) -> str:
    if mark is None:
        return "nothing readable"
    if not isinstance(mark, str):
        return f"{mark:g}"
    return dict(zip("AB", one.systems, strict=False)).get(mark) or mark


def standing_line(judge: JudgeStanding) -> Line:
    return Line(f"{judge.sentence('The')}.", STANDING_TONES[judge.standing])


def labels_alone_note(judge: JudgeStanding) -> list[Block]:
    """Why labels that cannot validate a judge may still give a win rate."""
    if judge.corrected is None or judge.corrected.method == "PPI++":
        return []
    text = "The corrected win rate is from the labels alone, and the judge plays no part in it."
    return [Line(text, "note")]


def kappa_text(found: Kappa | None) -> str:
    if found is None or found.value is None:
        return "undefined"
    return f"{kappa_and_interval(found)}, {found.band}"


def kappa_and_interval(found: Kappa) -> str:
    return f"{found.value:.2f} [{found.low:.2f}, {found.high:.2f}]"


def _checks(judge: JudgeAudit, are_ratings: bool) -> list[list[str]]:
    rows = [["ratings" if are_ratings else "pairs", f"{judge.pairs:,}"]]
    rows.append(["replies with no verdict", f"{judge.unreadable:,} of {judge.verdicts:,}"])
    shares = {
        "same verdict in both orders": judge.consistency,
        "winner was shown first": judge.first_slot_rate,
        "winner was the longer": judge.longer_wins,
        "people's winner was the longer": judge.people_longer_wins,
    }
    rows += [[name, rate(share)] for name, share in shares.items() if share is not None]
    if not are_ratings and not judge.by_order and judge.pairs:
        rows.append(["winner was shown first", "unknown"])
    if found := judge.kappa:
        agreed = f"{rate(found.observed)} of {judge.labelled:,}; by chance, {rate(found.chance)}"
        rows += [["weighted agreement" if are_ratings else "agrees with people", agreed]]
        rows += [["kappa, weakest axis" if judge.axes else "kappa", kappa_text(found)]]
    parts = {
        f"in the order {o}": one
        for o, one in judge.by_order.items()
        if judge.consistency is not None
    }
    parts |= {f"on {axis}": one for axis, one in judge.axes.items()}
    return rows + [[f"  {name}", kappa_text(one.kappa)] for name, one in parts.items() if one.kappa]


def _confusion(judge: JudgeAudit) -> list[Block]:
    def ordered(labels: set[str]) -> list[str]:
        return sorted(labels, key=lambda label: (len(label), label))

    table = judge.confusion
    given = ordered({label for row in table.values() for label in row})
    rows = [[human, *(f"{table[human].get(g, 0):,}" for g in given)] for human in ordered({*table})]
    return [Grid(["people \\ judge", *given], rows)] if rows else []
