"""Finds the graders of a run, and the judge and reader that they may ask."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adjudge.core.errors import InputError
from adjudge.core.hashing import digest
from adjudge.core.invocation import option, option_name
from adjudge.core.judge_standing import JudgeStanding
from adjudge.core.models import Model, ModelLike, as_model, with_defaults
from adjudge.evaluation.options import RunOptions, split_label
from adjudge.files.decoding import read_text
from adjudge.graders.combined import CombinedGrader, Scorer
from adjudge.graders.grader import Grader, GraderLike, ModelGrader
from adjudge.graders.open_ended import OpenEnded, PartlyOpenEnded
from adjudge.graders.reader import ReaderGrader
from adjudge.graders.registry import find_grader
from adjudge.providers.provider import Provider
from adjudge.providers.registry import find_provider
from adjudge.runner.grader_calls import model_version
from adjudge.runner.versions import as_recorded
from adjudge.suites.suite import Suite

_JUDGE = "judge:"


@dataclass(frozen=True)
class Grading:
    """`asking` has each grader that asks a model, with that model.

    `judges` has the standing of each score that a judge gives, by the score's name.
    """

    grader: CombinedGrader
    asking: list[tuple[ModelGrader, Provider]]
    judges: dict[str, JudgeStanding]

    @property
    def providers(self) -> list[Provider]:
        return list({id(provider): provider for _, provider in self.asking}.values())


def prepare_grading(suite: Suite, options: RunOptions) -> Grading:
    scorers = []
    for label, wanted in wanted_graders(suite, options):
        grader = _find(wanted, options)
        grader.fit(suite.items)
        scorers.append(Scorer(grader, label))
    for name, times in Counter(scorer.name for scorer in scorers).items():
        if times > 1:
            raise InputError(f"two scores are named {name!r}; name each, as in NAME={name}")
    judged = {at: s.grader for at, s in enumerate(scorers) if isinstance(s.grader, ModelGrader)}
    if not judged:
        for name in ("judge_prompt", "validated_on"):
            if options.get(name) and options["grader"] != "none":
                raise InputError(f"{option_name(name)} is for the grader judge:RUBRIC")
    asking = _with_model("judge", options["judge"], list(judged.values()))
    if options["reader"] is not None:
        readers = {
            at: ReaderGrader(s.grader) for at, s in enumerate(scorers) if s.grader.takes_reader
        }
        asking += _with_model("reader", options["reader"], list(readers.values()))
        scorers = [s._replace(grader=readers.get(at, s.grader)) for at, s in enumerate(scorers)]
    combined = CombinedGrader(scorers, options["grader_timeout"])
    if asking:
        combined.version = digest(combined.version, [model_version(model) for _, model in asking])
    judges: dict[str, JudgeStanding] = {}
    for at, standing in zip(judged, _standings(asking[: len(judged)], options), strict=True):
        judges |= dict.fromkeys(combined.names_of(scorers[at]), standing)
    return Grading(combined, asking, judges)


def wanted_graders(suite: Suite, options: RunOptions) -> list[tuple[str | None, GraderLike]]:
    """Each with the name that the user gave its score, if any."""
    chosen = options["grader"] or suite.grader
    if chosen is None:
        raise InputError(
            f"{suite.name}: no grader is evident, as when a table has no 'target' column or a "
            f"Suite has no `grader`; name one with {option('grader')}, or `none` to collect "
            "answers for a judge"
        )
    if isinstance(chosen, Mapping):
        return list(chosen.items())
    listed: Sequence[Any] = chosen if isinstance(chosen, list | tuple) else [chosen]
    return [split_label(one) if isinstance(one, str) else (None, one) for one in listed]


def asks_a_judge(wanted: GraderLike) -> bool:
    return isinstance(wanted, ModelGrader) or (isinstance(wanted, str) and _is_rubric(wanted))


def _is_rubric(wanted: str) -> bool:
    """`judge:grade` could also be a function in the user's judge.py."""
    rubric = wanted.removeprefix(_JUDGE)
    if rubric == wanted:
        return False
    own = Path("judge.py")
    return not (
        own.is_file() and re.search(rf"(?m)^(async )?def {re.escape(rubric)}\(", read_text(own))
    )


def _find(wanted: GraderLike, options: RunOptions) -> Grader:
    unsafe = options["unsafe_no_sandbox"]
    if wanted == "none":
        return OpenEnded()
    if isinstance(wanted, str) and _is_rubric(wanted):
        return _rubric_grader(wanted.removeprefix(_JUDGE), options)
    if isinstance(wanted, str) and wanted.endswith("+open"):
        return PartlyOpenEnded(find_grader(wanted.removesuffix("+open"), unsafe_no_sandbox=unsafe))
    return find_grader(wanted, unsafe_no_sandbox=unsafe)


def _rubric_grader(rubric: str, options: RunOptions) -> Grader:
    from adjudge.judging.grader import RubricGrader

    return RubricGrader(rubric, options["judge_prompt"])


def _standings(
    asking: Sequence[tuple[ModelGrader, Provider]], options: RunOptions
) -> list[JudgeStanding]:
    """A labelled run had one rubric. It must fit one grader, and the rest stay unchecked."""
    if not asking:
        return []
    from adjudge.judging.grader import RubricGrader

    standings, misfits = [], []
    for grader, judge in asking:
        standing = JudgeStanding("rubric", [judge.model.label])
        if isinstance(grader, RubricGrader):
            settings = as_recorded(judge.settings())
            try:
                standing = grader.standing(judge.model.label, settings, options["validated_on"])
            except InputError as misfit:
                misfits.append(misfit)
        standings.append(standing)
    if misfits and len(misfits) == sum(isinstance(grader, RubricGrader) for grader, _ in asking):
        raise misfits[0]
    return standings


def _with_model(
    role: str, given: ModelLike | None, graders: Sequence[ModelGrader]
) -> list[tuple[ModelGrader, Provider]]:
    if given is None:
        if graders:
            raise InputError(f"{graders[0].name} needs a model to ask: {option(role, 'MODEL')}")
        return []
    if not graders:
        served = "the grader judge:RUBRIC" if role == "judge" else "graders of a short answer"
        raise InputError(f"{option_name(role)} is for {served}, and there is none")
    from adjudge.judging.prompts import JUDGE_DEFAULTS

    provider = provider_with_defaults(as_model(given), JUDGE_DEFAULTS)
    return [(grader, provider) for grader in graders]


def provider_with_defaults(model: Model, defaults: Mapping[str, Any]) -> Provider:
    """`defaults` are adjudge's own, so the provider may drop one that its server refuses."""
    provider = find_provider(with_defaults(model, defaults))
    provider.defaulted = {name for name in defaults if getattr(model, name) is None}
    return provider


def with_base_url(options: RunOptions, base_url: str | None) -> RunOptions:
    """`base_url` is also that of a judge or reader that has none of its own."""
    located = options.copy()
    for role in ("judge", "reader"):
        if (given := options[role]) is not None:
            located[role] = with_defaults(as_model(given), {"base_url": base_url})
    return located
