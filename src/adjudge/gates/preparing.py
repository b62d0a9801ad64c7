"""Loads and checks a suite that the plan's systems are to be run on."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from adjudge.analysis.metric_names import parse_metric
from adjudge.analysis.runs import EarlyStop
from adjudge.core.errors import InputError, unknown
from adjudge.core.hashing import digest
from adjudge.core.items import Item
from adjudge.core.loops import wait_for
from adjudge.core.models import Model
from adjudge.core.references import is_reference, relative_to
from adjudge.core.results import ItemInfo, Outcome, Scale, SystemResults
from adjudge.core.settings import with_defaults
from adjudge.gates.evidence import Evidence, evidence_of
from adjudge.gates.plan import Gate, Plan, SuiteToRun
from adjudge.graders.function import FunctionGrader
from adjudge.graders.grader import Grader
from adjudge.graders.judges.calls import Judging
from adjudge.graders.judges.rubric import PARTIAL_CREDIT, load_rubric
from adjudge.importers.validation import standing_elsewhere
from adjudge.providers.registry import find_provider
from adjudge.runner.grading import opened
from adjudge.runner.runs import RunOptions, connect
from adjudge.runner.sampling import units
from adjudge.suites.checking import check_gradable, hash_prompts
from adjudge.suites.judging import JudgeSuite
from adjudge.suites.loading import grader_for, load_suite
from adjudge.suites.suite import Suite
from adjudge.tables import read_text


@dataclass(frozen=True)
class Runnable:
    """Loaded and checked, with nothing spent. `items` are those to ask, in the order drawn."""

    name: str
    spec: SuiteToRun
    suite: Suite
    grader: Grader
    models: list[Model]
    judges: list[Model]
    options: RunOptions
    items: list[Item]
    scale: Scale | None = None
    rubric: str | None = None
    judge_prompt: str | None = None
    validated_on: Path | None = None
    axes: list[str] | None = None  # None where only the user's own grader knows.

    @property
    def folder_name(self) -> str:
        if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,59}", self.name):
            return self.name
        return re.sub(r"\W+", "-", self.name)[:40] + "-" + digest(self.name)[:6]

    @property
    def answers_name(self) -> str:
        """The folder of the systems' own replies."""
        return f"{self.folder_name}.answers" if self.judges else self.folder_name

    def blank_systems(self) -> list[SystemResults]:
        """Each system's results before anything is asked."""
        infos = {item.id: ItemInfo(item.cluster, item.tags) for item in self.items}
        mark = self.spec.pass_mark
        return [
            SystemResults(
                model.label,
                items=infos,
                largest_cluster=max(map(len, units(self.items))),
                scale=self.scale,
                pass_mark=self.scale.to_unit(mark) if self.scale and mark is not None else mark,
            )
            for model in self.models
        ]

    def stand_in(self) -> Evidence:
        """Results of the right shape, to try the gates on."""
        systems = self.blank_systems()
        trials = [Outcome(trial, 1.0, cost=0.0, seconds=0.0) for trial in range(self.spec.trials)]
        for system in systems:
            system.outcomes = dict.fromkeys(system.items, trials)
        return evidence_of(systems)

    def check_measurable(self, gate: Gate) -> None:
        if (metric := parse_metric(gate.metric)).k > self.spec.trials:
            raise InputError(
                f"{metric.name} needs trials = {metric.k} or more under [suites.{self.name}]"
            )
        counts_passes = gate.rule == "max_failures" or metric.kind in ("passes", "vote")
        if self.judges and counts_passes and self.spec.pass_mark is None:
            raise InputError(f"to count a judge's passes, give [suites.{self.name}] a pass_mark")
        if gate.axis and self.axes is not None and gate.axis not in self.axes:
            raise unknown("rubric axis", gate.axis, self.axes)

    def skipped(self) -> EarlyStop:
        """What not running it at all saves."""
        return EarlyStop(0, len(self.items), len(self.items) * self.spec.trials * len(self.models))


def prepare(plan: Plan, name: str, spec: SuiteToRun, home: Path, unsafe: bool) -> Runnable:
    options = RunOptions(
        trials=spec.trials,
        limit=spec.limit,
        seed=spec.seed,
        concurrency=spec.concurrency,
        budget=spec.budget,
    )
    suite = load_suite(
        _in(home, spec.suite),
        data=spec.data and home / Path(spec.data).expanduser(),
        options=spec.options,
        columns=spec.columns,
        prompt=text_of(spec.prompt, home),
        system_prompt=text_of(spec.system_prompt, home),
    )
    wanted = spec.grader and relative_to(home, spec.grader)
    grader = grader_for(suite, "none" if spec.judges else wanted, unsafe_no_sandbox=unsafe)
    if grader.name == "none" and not spec.judges:
        raise InputError("with the grader `none` nothing gets a score; name a `judge`")
    shared = {"temperature": spec.temperature, "max_tokens": spec.max_tokens}
    models = [with_defaults(plan.systems[system], shared) for system in plan.contestants()]
    for judge in spec.judges:
        if judge not in plan.systems:
            raise InputError(f"judge: {unknown('system', judge, plan.systems)}")
    judges = [plan.systems[judge] for judge in spec.judges]
    items = options.sample(suite)
    check_gradable(suite, grader, items)
    hash_prompts(suite, items)
    wait_for(_try_opening(grader))

    providers = list(connect(suite, models).values())
    others = [find_provider(model) for model in (*suite.helpers.values(), *judges)]
    priced = [*providers, *others] if spec.budget is not None else []
    priced += providers[-1:] if any(g.rule == "max_cost" for g in plan.gates_on(name)) else []
    for provider in priced:
        if not provider.knows_cost:
            raise InputError(
                f"a limit on cost needs the prices of {provider.model.label}, in dollars per "
                "million tokens: price_in and price_out"
            )
    own = isinstance(grader, FunctionGrader) or not type(grader).__module__.startswith("adjudge.")
    axes: list[str] | None = None if own else []
    runnable = Runnable(name, spec, suite, grader, models, judges, options, items, axes=axes)
    runnable = _with_judging(runnable, home)
    scale, mark = runnable.scale or Scale(0, 1), spec.pass_mark
    if mark is not None and not scale.low <= mark <= scale.high:
        raise InputError(f"pass_mark must be from {scale.low:g} to {scale.high:g}, not {mark:g}")
    return runnable


def _with_judging(runnable: Runnable, home: Path) -> Runnable:
    spec = runnable.spec
    if not spec.judges:
        for key in ("rubric", "judge_prompt", "strict", "validated_on"):
            if getattr(spec, key):
                raise InputError(f"{key} goes only with `judge`")
        return runnable
    if spec.grader:
        raise InputError("give either a grader or a judge")
    if spec.rubric is None and len(runnable.models) < 2:
        raise InputError("a judge needs a baseline to compare with, or a rubric")
    if spec.rubric and spec.strict:
        raise InputError("strict is for pairs, so it cannot go with a rubric")
    given = spec.rubric and _in(home, spec.rubric)
    rubric = load_rubric(given) if given else None
    prompt = text_of(spec.judge_prompt, home)
    contestants = {model.label: str(model.model) for model in runnable.models}
    judging = Judging(contestants, spec.judges, rubric, spec.strict)
    calls = JudgeSuite(runnable.name, [], judging, prompt)
    settings = {name: one.settings() for name, one in connect(calls, runnable.judges).items()}
    validated_on = home / spec.validated_on if spec.validated_on else None
    if validated_on:
        standing_elsewhere(validated_on, judging, calls, settings)
    rated = None if rubric == PARTIAL_CREDIT else rubric
    return replace(
        runnable,
        scale=rated.scale if rated else None,
        axes=list(rated.axes) if rated else [],
        rubric=given,
        judge_prompt=prompt,
        validated_on=validated_on,
    )


def text_of(given: str | None, home: Path) -> str | None:
    """`given` itself, or the text of the file that `@FILE` names."""
    if given is None or not given.startswith("@"):
        return given
    return read_text(home / given[1:]).rstrip("\n")


def _in(home: Path, name: str) -> str:
    """`name` looked up from `home`, if it names a file."""
    if is_reference(name):
        return relative_to(home, name)
    return str(home / Path(name).expanduser()) if re.search(r"[./\\]", name) else name


async def _try_opening(grader: Grader) -> None:
    async with opened(grader):
        pass
