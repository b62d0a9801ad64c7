"""Turns prompts and answers into the calls of a judged run, and those back into grades."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from adjudge.core.attempts import Grade, StopRule, Unit
from adjudge.core.items import Item
from adjudge.graders.judges.calls import Call, Judging, call_of, case_grades, largest_unit
from adjudge.graders.judges.cases import ORDERS

# By system and prompt, each trial's replies; None where there are none.
Answers = Mapping[str, Mapping[str, Sequence[list[str] | None]]]


def make_calls(prompts: Sequence[Item], answers: Answers, judging: Judging) -> Iterator[Item]:
    """Pairwise, a system's first answer meets the other's first, its second their second, ..."""
    groups = [[name] for name in answers] if judging.rubric else [list(answers)]
    for prompt in prompts:
        earlier = prompt.extra.get("earlier", [])
        for systems in groups:
            trials = zip(*(answers[name].get(prompt.id, ()) for name in systems), strict=False)
            for trial, replies in enumerate(trials):
                said = None if None in replies else list(filter(None, replies))
                for order in ORDERS[: len(systems)]:
                    call = Call(prompt.id, trial, systems, said, order, earlier, prompt.cluster)
                    yield Item(
                        call.case if judging.rubric else f"{call.case}/{order}",
                        prompt.input,
                        prompt.target,
                        tags=prompt.tags,
                        cluster=call.unit,
                        extra=msgspec.to_builtins(call),
                    )


def on_contestants(
    rule: StopRule, prompts: Sequence[Item], calls: Sequence[Item], judging: Judging
) -> StopRule:
    """A rule about prompts and contestants, as one about calls and judges."""
    by_id, largest = {prompt.id: prompt for prompt in prompts}, largest_unit(map(call_of, calls))

    def decided(unit: Unit, weight: float) -> bool:
        cases: dict[str, list[tuple[Call, Mapping[str, Grade]]]] = {}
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
