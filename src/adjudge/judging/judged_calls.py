"""What the judges of a stored run were asked, and how each call ended."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import structs

from adjudge.analysis.early_stopping import EarlyStop
from adjudge.analysis.usage import Spending, spending
from adjudge.core.hashing import digest
from adjudge.core.items import Item
from adjudge.core.outcomes import Outcome, Outcomes
from adjudge.core.results import ItemInfo
from adjudge.importers.runs import stored_notices
from adjudge.judging.calls import JudgeCall, Judging, call_of
from adjudge.judging.cases import CONTEXT, tag_of
from adjudge.judging.verdicts import Order
from adjudge.runner.sampling import draw
from adjudge.store.reader import RunReader
from adjudge.store.schema import JUDGING
from adjudge.store.stopping import stored_stopping


class JudgedCalls:
    """What the last `judge` command on a folder asked for. It keeps no answer's text."""

    def __init__(self, run: RunReader) -> None:
        self.folder = run.folder
        self.judging = judging = msgspec.convert(run.meta(JUDGING), Judging)
        self.suite: dict[str, Any] = run.meta("suite")
        self.wording = self.suite["template"], self.suite["options"].get("axes")
        self.settings = {judge: run.systems()[judge] for judge in judging.judges}
        self.outcomes = {judge: dict(run.outcomes(judge)) for judge in judging.judges}
        self.judging_since = max(_since(own.values()) for own in self.outcomes.values())
        self.stopping = stored_stopping(run)
        self.failures = {j: cause for j in judging.judges if (cause := run.commonest_failure(j))}
        self.notices = stored_notices(run)
        self.calls: dict[str, JudgeCall] = {}
        self.cases: dict[str, list[str]] = {}  # The ids of each case's calls.
        # By case: a hash of what a person would label, and the order in which that has the answers.
        self.contents: dict[str, tuple[str, Order]] = {}
        self.lengths: dict[str, tuple[float, ...]] = {}  # Of each case's answers.
        self.prompts: dict[str, ItemInfo] = {}
        self._to_draw: list[Item] = []
        wanted = run.wanted(judging.judges[0])
        for call_id, info in run.item_infos().items():
            if call_id in wanted and (item := run.item(call_id)):
                self._add(item, info)
        self.draw: tuple[int, int] = run.meta("method")["seed"], len(self.prompts)

    def _add(self, item: Item, info: ItemInfo) -> None:
        call = call_of(item)
        self.calls[item.id] = structs.replace(call, answers=None, values=[], messages=[])
        if call.answers:
            self._to_draw.append(Item(item.id, "", cluster=item.cluster))
        self.cases.setdefault(call.case, []).append(item.id)
        self.contents[call.case] = _content(item, call, self.judging)
        self.lengths[call.case] = tuple(len(said[-1]) for said in call.answers or ())
        self.prompts[call.prompt] = ItemInfo(call.cluster, info.tags, None, info.question_hash)

    def call(self, case: str) -> JudgeCall:
        """The first of a case's calls."""
        return self.calls[self.cases[case][0]]

    def in_labelling_order(self, seed: int, limit: int) -> list[str]:
        """The cases that a run with this `seed` and `limit` would have, as its judge gets them.

        A run that stopped early thus has the first. Every first trial comes ahead of any second.
        """
        prompts = {one.id for one in draw([Item(name, "") for name in self.prompts], seed, limit)}
        calls = (self.calls[item.id] for item in draw(self._to_draw, seed))
        by_trial = sorted((call for call in calls if call.prompt in prompts), key=lambda c: c.trial)
        return list(dict.fromkeys(call.case for call in by_trial))

    def usage(self) -> list[Spending]:
        return [
            spending(judge, Outcomes.collect(calls.items()))
            for judge, calls in self.outcomes.items()
        ]

    def early_stop(self) -> EarlyStop | None:
        """What stopping saved, if the run did stop before its end."""
        planned = len(self.prompts)
        if not self.stopping or len(drawn := self.drawn_prompts()) >= planned:
            return None
        made = sum(map(len, self.outcomes.values()))
        return EarlyStop(len(drawn), planned, len(self.calls) * len(self.outcomes) - made)

    def drawn_prompts(self) -> list[str]:
        """Those that the rule for stopping has seen, in its order."""
        order = self.stopping.order if self.stopping else []
        drawn = (self.calls[i].prompt for i in order if i in self.calls)
        return list(dict.fromkeys(drawn))


def reasons_for(run: RunReader, judges: list[str], item: Item) -> Iterator[str]:
    call = call_of(item)
    first, *second = call.systems if call.order == "AB" else call.systems[::-1]
    slots = f" (A is {first}, B is {second[0]})" if second else ""
    for judge in judges:
        if attempt := run.attempt(judge, item.id, 0):
            yield "\n".join(filter(None, [f"{judge}{slots}:", attempt.response, attempt.note]))


def _content(item: Item, call: JudgeCall, judging: Judging) -> tuple[str, Order]:
    answers, context = call.answers or [], None
    if judging.rubric and judging.rubric.mentions_context:
        context = next(iter(call.values), {}).get(CONTEXT, tag_of(item, CONTEXT))
    asked = call.prompt, call.trial, item.input, item.target, call.earlier, call.checklist, context
    # Two systems may give one answer, and a label of it is no more evidence for being copied.
    rated = call.systems if judging.rubric else None
    return digest(asked, sorted(answers), rated), "AB" if answers == sorted(answers) else "BA"


def _since(calls: Iterable[Outcome]) -> float:
    """When a judge, as it is now, gave its first verdict. Older runs do not say, and count as 0."""
    made = sorted((call.made_at or 0.0, call.version or "") for call in calls)
    return next((time for time, version in made if version == made[-1][1]), 0.0)
