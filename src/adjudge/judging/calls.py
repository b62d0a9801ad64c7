"""What a judged run stores, and how its calls add up to the contestants' grades.

The run's systems are the judges, and each of its items is one call: a pair of answers in one
order, or one answer to rate.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import fmean, median_low

import msgspec
from msgspec import Struct

from adjudge.core.attempts import UNREADABLE, Attempt, Grade, StopRule, Unit
from adjudge.core.items import Item
from adjudge.core.judge_standing import JudgeStanding, Kind
from adjudge.core.messages import Message
from adjudge.core.outcomes import Outcome
from adjudge.graders.grader import Grader
from adjudge.judging.cases import CONTEXT, Answer, tag_of
from adjudge.judging.checklists import (
    CHECKLIST,
    as_letters,
    checklist_of,
    from_letters,
    read_checklist,
)
from adjudge.judging.rating_reading import read_ratings
from adjudge.judging.rubrics import Rubric
from adjudge.judging.verdict_reading import plain_reply, read_verdict
from adjudge.judging.verdicts import ORDERS, SHARES, Mark, Order, in_order, share_won
from adjudge.suites.templates import spelt_as_in

Marked = Grade | Outcome


class Judging(Struct, frozen=True):
    """The meta `judging`. Without a `rubric` it is pairwise, and the baseline comes first.

    `contestants` gives the model behind each name. `inherited` is the judges' standing elsewhere.
    """

    contestants: dict[str, str]
    judges: list[str]
    rubric: Rubric | None = None
    strict: bool = False
    inherited: JudgeStanding | None = None

    @property
    def kind(self) -> Kind:
        return "rubric" if self.rubric else "pairwise"


class JudgeCall(Struct, frozen=True, omit_defaults=True):
    """An item's `extra`. `answers` has each of `systems`' replies so far; the last is judged.

    `earlier` holds the user's turns before this one. Without `answers`, one was never made.
    `values` has what the prompt shows of each answer's own context and metadata.
    """

    prompt: str
    trial: int
    systems: list[str]
    answers: list[list[str]] | None = None
    order: Order = "AB"
    earlier: list[str] = []
    cluster: str | None = None
    values: list[dict[str, str]] = []
    checklist: list[str] = []
    messages: list[Message] = []  # The request turn by turn, if it is a conversation.

    @property
    def case(self) -> str:
        """The same for both orders."""
        return "/".join([self.prompt, str(self.trial), *self.systems[: 2 - len(self.systems)]])

    @property
    def unit(self) -> str:
        return f"item {self.prompt}" if self.cluster is None else f"cluster {self.cluster}"


def call_of(item: Item) -> JudgeCall:
    return msgspec.convert(item.extra, JudgeCall)


def largest_unit(calls: Iterable[JudgeCall]) -> int:
    """The most prompts in one cluster."""
    return max(Counter(unit for unit, _ in {(call.unit, call.prompt) for call in calls}).values())


class VerdictReader(Grader):
    """The `answer` is the slot as shown, and the score is how far the candidate won."""

    name = "verdict"

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        if (slot := read_verdict(attempt.response)) is None:
            return Grade(None, "error", category=UNREADABLE, note="the reply has no verdict")
        return Grade(SHARES[in_order(slot, call_of(item).order)], answer=slot)


class RatingReader(Grader):
    """Keeps the bare ratings, so that weights and vetoes can change with no new call."""

    name = "ratings"

    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        rubric = self._rubric
        if (ratings := ratings_in(attempt.response, rubric, call_of(item))) is None:
            return Grade(None, "error", category=UNREADABLE, note="the reply lacks a rating")
        if rubric.is_checklist:
            return Grade(rubric.grade(ratings).score, answer=as_letters(ratings))
        shares = list(map(rubric.scale.to_unit, ratings))
        return Grade(shares[0], axes=dict(zip(rubric.axes, shares, strict=True)))


def ratings_in(reply: str, rubric: Rubric, call: JudgeCall) -> list[int] | None:
    """One for each axis, or for each question of a checklist; None unless the reply has all."""
    if rubric.is_checklist:
        return read_checklist(plain_reply(reply) or "", len(call.checklist))
    ratings = read_ratings(reply, rubric)
    return [ratings[axis] for axis in rubric.axes] if ratings else None


def mark_of(marked: Marked, order: Order) -> Mark:
    return in_order(marked.answer, order)


def rated_axes(rubric: Rubric | None, call: JudgeCall) -> Sequence[str | None]:
    """The axis of each mark that a call brings. A verdict has none."""
    if rubric is None:
        return [None]
    return [CHECKLIST] * len(call.checklist) if rubric.is_checklist else list(rubric.axes)


def ratings_of(marked: Marked, rubric: Rubric) -> list[int]:
    """What `ratings_in` gave, from the grade that was stored."""
    if rubric.is_checklist:
        return from_letters(marked.answer or "")
    return [round(rubric.scale.from_unit((marked.axes or {})[axis] or 0.0)) for axis in rubric.axes]


def case_grades(
    judging: Judging, calls: Sequence[tuple[JudgeCall, Mapping[str, Marked]]]
) -> dict[str, Grade]:
    """Each contestant's grade, from every judge's marks on the calls of one case."""
    systems = calls[0][0].systems
    every = [marked for _, by_judge in calls for marked in by_judge.values()]
    if failed := next((marked for marked in every if marked.score is None), None):
        return dict.fromkeys(systems, Grade(None, "error", category=failed.category))
    if rubric := judging.rubric:
        by_axis = zip(*(ratings_of(marked, rubric) for marked in every), strict=True)
        return {systems[0]: rubric.grade([median_low(ratings) for ratings in by_axis])}
    won = fmean(
        share_won([mark_of(by[judge], call.order) for call, by in calls], judging.strict) or 0.0
        for judge in judging.judges
    )
    return {
        system: Grade(share, category="win" if share > 0.5 else "loss" if share < 0.5 else "tie")
        for system, share in zip(systems, (1 - won, won), strict=True)
    }


# By system and prompt, each trial's answer; None where there is none.
Answers = Mapping[str, Mapping[str, Sequence[Answer | None]]]


def applies(rubric: Rubric | None, prompt: Item, answer: Answer | None) -> bool:
    if rubric and rubric.is_checklist:
        return bool(checklist_of(prompt))
    return not (rubric and rubric.needs_context and answer and not answer.values.get(CONTEXT))


def make_calls(
    prompts: Sequence[Item], answers: Answers, judging: Judging, shown: Collection[str]
) -> Iterator[Item]:
    """Pairwise, a system's first answer meets the other's first, its second their second, ...

    `shown` names the values of each answer that the judge is to see.
    """
    rubric = judging.rubric
    groups = [[name] for name in answers] if rubric else [list(answers)]
    for prompt in prompts:
        given = {name: answers[name].get(prompt.id, ()) for name in answers}
        names = _own_names(prompt, [one for own in given.values() for one in own if one], shown)
        for systems in groups:
            for trial, met in enumerate(zip(*(given[name] for name in systems), strict=False)):
                if not applies(rubric, prompt, met[0]):
                    continue
                made = [] if None in met else list(filter(None, met))
                for order in ORDERS[: len(systems)]:
                    call = JudgeCall(
                        *(prompt.id, trial, systems, [one.replies for one in made] or None, order),
                        earlier=prompt.extra.get("earlier", []),
                        cluster=prompt.cluster,
                        messages=prompt.extra.get("messages", []),
                        values=[
                            {n: _value(one, prompt, n) for n in names} for one in made if names
                        ],
                        checklist=checklist_of(prompt) if rubric and rubric.is_checklist else [],
                    )
                    yield Item(
                        call.case if rubric else f"{call.case}/{order}",
                        prompt.input,
                        prompt.target,
                        tags=prompt.tags,
                        cluster=call.unit,
                        extra=msgspec.to_builtins(call),
                    )


def _value(answer: Answer, prompt: Item, name: str) -> str:
    own = answer.values.get(spelt_as_in(name, answer.values))
    return tag_of(prompt, name) if own is None else own


def _own_names(prompt: Item, answers: Sequence[Answer], shown: Collection[str]) -> list[str]:
    """Those of `shown` that the prompt's tags do not give rightly for every answer."""

    def is_own(name: str) -> bool:
        if name == CONTEXT or spelt_as_in(name, prompt.tags) in prompt.tags:
            return any(_value(one, prompt, name) != tag_of(prompt, name) for one in answers)
        return any(spelt_as_in(name, one.values) in one.values for one in answers)

    return list(filter(is_own, sorted(shown)))


def on_contestants(
    rule: StopRule, prompts: Sequence[Item], calls: Sequence[Item], judging: Judging
) -> StopRule:
    """A rule about prompts and contestants, as one about calls and judges."""
    by_id, largest = {prompt.id: prompt for prompt in prompts}, largest_unit(map(call_of, calls))

    def decided(unit: Unit, weight: float) -> bool:
        cases: dict[str, list[tuple[JudgeCall, Mapping[str, Grade]]]] = {}
        for item, grades in unit:
            call = call_of(item)
            cases.setdefault(call.case, []).append((call, {j: g[0] for j, g in grades.items()}))
        graded: dict[str, dict[str, list[Grade]]] = {}
        for marked in cases.values():
            own = graded.setdefault(marked[0][0].prompt, {name: [] for name in judging.contestants})
            for name, grade in case_grades(judging, marked).items():
                own[name].append(grade)
        return rule([(by_id[prompt], own) for prompt, own in graded.items()], len(graded) / largest)

    return decided
