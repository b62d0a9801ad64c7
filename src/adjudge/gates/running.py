"""A suite that the plan's systems are run on."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from adjudge.analysis.metric_names import parse_metric
from adjudge.analysis.runs import EarlyStop
from adjudge.core.attempts import StopRule
from adjudge.core.errors import InputError, unknown
from adjudge.core.hashing import digest
from adjudge.core.items import Item
from adjudge.core.loops import wait_for
from adjudge.core.models import Model
from adjudge.core.references import is_reference, relative_to
from adjudge.core.results import ItemInfo, Outcome, Results, Scale, SystemResults
from adjudge.core.settings import with_defaults
from adjudge.gates.evidence import Evidence, line_up
from adjudge.gates.measured import Gathered
from adjudge.gates.origins import Origin
from adjudge.gates.plan import Gate, Plan, SuiteToRun
from adjudge.graders.function import FunctionGrader
from adjudge.graders.grader import Grader
from adjudge.graders.judges.standing import judged
from adjudge.providers.registry import find_provider
from adjudge.runner.grading import opened
from adjudge.runner.resuming import hash_prompts
from adjudge.runner.runs import RunOptions, connect, run_suite
from adjudge.runner.sampling import draw, units
from adjudge.suites.checking import check_gradable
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
    axes: list[str] | None = None  # None where only the user's own grader knows.

    @property
    def folder_name(self) -> str:
        if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,59}", self.name):
            return self.name
        return re.sub(r"\W+", "-", self.name)[:40] + "-" + digest(self.name)[:6]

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
        if gate.axis and self.axes is not None and gate.axis not in self.axes:
            raise unknown("rubric axis", gate.axis, self.axes)

    def skipped(self) -> EarlyStop:
        """What not running it at all saves."""
        return EarlyStop(0, len(self.items), len(self.items) * self.spec.trials * len(self.models))

    def run(self, out: Path, stop_rule: StopRule | None) -> Gathered:
        folder = out / self.folder_name
        finished = wait_for(
            run_suite(
                self.suite, self.models, self.grader, folder, self.options, stop_rule=stop_rule
            )
        )
        stopped = [f"stopped: {finished.halt}"] if finished.halt else []
        return self.gathered(out, self.folder_name, [*stopped, *finished.warnings])

    def gathered(self, out: Path, path: str, warnings: list[str]) -> Gathered:
        origin = Origin(
            paths=[path],
            systems=[model.label for model in self.models],
            items=[item.id for item in self.items],
            trials=self.spec.trials,
            pass_mark=self.spec.pass_mark,
        )
        results = origin.read(out)
        evidence = evidence_of(results.systems)
        evidence = replace(
            evidence,
            undrawn=max(0, len(self.items) - len(evidence.items)),
            judged=judged(results.systems[-1]),
        )
        results = Results(results.systems, [*warnings, *results.warnings])
        return Gathered(origin, results, evidence, out / path)


def evidence_of(systems: list[SystemResults]) -> Evidence:
    return line_up(systems[0] if len(systems) > 1 else None, systems[-1])


def prepare(plan: Plan, name: str, spec: SuiteToRun, home: Path, unsafe: bool) -> Runnable:
    options = RunOptions(
        trials=spec.trials,
        limit=spec.limit,
        seed=spec.seed,
        concurrency=spec.concurrency,
        budget=spec.budget,
    )
    suite = load_suite(
        _found(spec.suite, home),
        data=spec.data and home / Path(spec.data).expanduser(),
        options=spec.options,
        columns=spec.columns,
        prompt=text_of(spec.prompt, home),
        system_prompt=text_of(spec.system_prompt, home),
    )
    wanted = spec.grader and relative_to(home, spec.grader)
    grader = grader_for(suite, "none" if spec.judges else wanted, unsafe_no_sandbox=unsafe)
    shared = {"temperature": spec.temperature, "max_tokens": spec.max_tokens}
    models = [with_defaults(plan.systems[system], shared) for system in plan.contestants()]
    for judge in spec.judges:
        if judge not in plan.systems:
            raise InputError(f"judge: {unknown('system', judge, plan.systems)}")
    judges = [plan.systems[judge] for judge in spec.judges]
    items = draw(suite.items, spec.seed, spec.limit)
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
    if not judges and spec.pass_mark is not None and not 0 <= spec.pass_mark <= 1:
        raise InputError(f"pass_mark must be from 0 to 1, like the scores, not {spec.pass_mark:g}")
    axes: list[str] | None = None if own else []
    return Runnable(name, spec, suite, grader, models, judges, options, items, axes=axes)


def text_of(given: str | None, home: Path) -> str | None:
    """`given` itself, or the text of the file that `@FILE` names."""
    if given is None or not given.startswith("@"):
        return given
    return read_text(home / given[1:]).rstrip("\n")


def _found(suite: str, home: Path) -> str:
    if is_reference(suite):
        return relative_to(home, suite)
    is_path = "." in suite or "/" in suite
    return str(home / Path(suite).expanduser()) if is_path else suite


async def _try_opening(grader: Grader) -> None:
    async with opened(grader):
        pass


Run = Callable[[Runnable, Path, StopRule | None], Gathered]
