"""A judged run with people's labels: its verdicts, its audit, and how far it can be believed."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from adjudge.core.attempts import UNREADABLE
from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.outcomes import Outcome
from adjudge.core.results import Results
from adjudge.judging.audit import JudgeAudit, audit_judge
from adjudge.judging.calls import call_of, mark_of, rated_axes, ratings_of
from adjudge.judging.judged_calls import JudgedCalls
from adjudge.judging.judged_results import results_of
from adjudge.judging.label_sample import LabelSample
from adjudge.judging.labels import StoredLabels
from adjudge.judging.prompts import JudgePrompt
from adjudge.judging.tuning import quotations, set_aside_labels
from adjudge.judging.verdicts import PANEL, Case, Mark, Order, Verdicts, panel_mark
from adjudge.judging.win_rates import WinRates
from adjudge.store.reader import RunReader, reading
from adjudge.store.schema import JUDGING

# Leaving out this share of the labels, however they were picked, moves a win rate by little.
_NEGLIGIBLE = 0.02


class JudgedRun(JudgedCalls):
    def __init__(self, run: RunReader) -> None:
        super().__init__(run)
        self.labels = StoredLabels.read(run)

    @property
    def last_judge(self) -> str:
        """The one whose verdicts are the run's: its only judge, or the panel."""
        first, *others = self.judging.judges
        return PANEL if others else first

    @property
    def draws(self) -> set[tuple[int, int]]:
        """Those behind its labels. An older run kept none, and had only its own."""
        if not any(self.labels.given.values()):
            return set()
        return self.labels.draws or {self.draw}

    @property
    def unchanged_since(self) -> float:
        """When its judges, as they are now, gave their first verdict, here or in another run."""
        return self.labels.same_judge.get(self.judging_since, self.judging_since)

    def asks_like(self, other: "JudgedRun") -> bool:
        """Whether a label in one means the same in the other."""
        own, theirs = (
            rubric and (rubric.axes.keys(), rubric.levels, rubric.is_checklist)
            for rubric in (self.judging.rubric, other.judging.rubric)
        )
        return own == theirs

    def use_labels(self, labels: StoredLabels) -> None:
        """In place of the stored ones."""
        if labels != self.labels:
            self.labels = labels
            for derived in ("sample", "verdicts", "_audits"):
                vars(self).pop(derived, None)

    @cached_property
    def sample(self) -> LabelSample:
        return LabelSample(self, self.labels, self.draws)

    @cached_property
    def verdicts(self) -> Verdicts:
        judging = self.judging
        cases = [case for key in self.cases for case in self._cases(key)]
        models = {judge: str(settings["model"]) for judge, settings in self.settings.items()}
        verdicts = Verdicts(cases, judging.rubric is not None, judging.contestants | models)
        if any(case.people for case in cases):
            listable = {self.call(key).unit for key in self.labels.listable & self.cases.keys()}
            verdicts.leak = set_aside_labels(cases, self._quotations, listable)
            verdicts.is_patchy = self.sample.is_patchy()
        return verdicts

    def audits(self) -> list[JudgeAudit]:
        """Of each judge, and last of their panel if there are several."""
        return self._audits

    @cached_property
    def _audits(self) -> list[JudgeAudit]:
        names = dict.fromkeys([*self.judging.judges, self.last_judge])
        return [audit_judge(self.verdicts, name) for name in names]

    def win_rates(self) -> WinRates:
        judging, cases = self.judging, self.verdicts.cases
        # The cases that the judge may know are left out, which is fair only if chance picked them.
        known = {case.key for case in cases if case.predates_judge and case.people}
        picked = len(known - self.sample.random_among(known))
        # Labels go to the prompts drawn first, on which a run that may stop early rests.
        alone = bool(self.stopping) or picked > _NEGLIGIBLE * len(self.sample.random)
        return WinRates(cases, judging.judges, judging.strict, alone)

    def standing(self) -> JudgeStanding:
        judging, audit = self.judging, self.audits()[-1]
        found = JudgeStanding(judging.kind, judging.judges, audit.standing, audit.reason)
        if judging.inherited and audit.standing == "unchecked":
            found = judging.inherited
        if judging.rubric:
            return found
        return structs.replace(found, corrected=self.win_rates().corrected())

    def results(self) -> Results:
        results = results_of(self, self.standing())
        results.notices += self.sample.notices()
        return results

    def _cases(self, key: str) -> Iterator[Case]:
        """One for a pair, and one for each axis or question of a rating."""
        call, people = self.call(key), self.labels.given.get(key, {})
        is_older = bool(people) and self.labels.shown_at[key] < self.unchanged_since
        for place, axis in enumerate(rated_axes(self.judging.rubric, call)):
            yield Case(
                call.prompt,
                call.unit,
                given=self._given(self.cases[key], place),
                people={name: _labelled(label, axis, place) for name, label in people.items()},
                systems=tuple(call.systems),
                lengths=self.lengths[key],
                axis=axis,
                key=key,
                place=place,
                predates_judge=is_older,
                is_stray=bool(people) and key not in self.sample.random,
            )

    def _given(self, ids: list[str], place: int) -> dict[str, dict[Order, Mark]]:
        # A call that the endpoint failed says nothing of the judge.
        given = {
            judge: {self.calls[i].order: self._mark(i, outcomes[i], place) for i in ids}
            for judge, outcomes in self.outcomes.items()
            if all(_is_reply(outcomes.get(i)) for i in ids)
        }
        if len(given) == len(self.outcomes) > 1:
            given[PANEL] = {
                order: panel_mark(marks[order] for marks in given.values())
                for order in (self.calls[i].order for i in ids)
            }
        return given

    def _mark(self, call_id: str, outcome: Outcome, place: int) -> Mark:
        if outcome.score is None:
            return None
        if self.judging.rubric:
            return ratings_of(outcome, self.judging.rubric)[place]
        return mark_of(outcome, self.calls[call_id].order)

    @cached_property
    def _quotations(self) -> dict[str, str]:
        wording = "\n".join(filter(None, self.wording))
        built_in = JudgePrompt(self.judging.rubric, None).template
        return quotations(wording, built_in, self._texts())

    def _texts(self) -> Iterator[tuple[str, str]]:
        with reading(self.folder) as run:
            for item in filter(None, (run.item(ids[0]) for ids in self.cases.values())):
                call = call_of(item)
                said = (replies[-1] for replies in call.answers or ())
                yield from ((call.unit, text) for text in (call.prompt, item.input, *said))


def read_judged(folder: Path) -> JudgedRun | None:
    """None for a run of answers."""
    with reading(folder) as run:
        return JudgedRun(run) if run.meta(JUDGING) else None


def _labelled(label: Any, axis: str | None, place: int) -> Mark:
    given = label[axis] if axis else label
    mark: Mark = given[place] if isinstance(given, list) else given
    return mark


def _is_reply(outcome: Outcome | None) -> bool:
    return outcome is not None and (outcome.score is not None or outcome.category == UNREADABLE)
