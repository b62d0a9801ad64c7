"""Takes a plan from its file to a decision."""

from dataclasses import dataclass, field
from pathlib import Path

from adjudge.analysis.caveats import fairness_notices
from adjudge.analysis.metric_names import parse_metric
from adjudge.analysis.scores import score_results
from adjudge.core.attempts import AttemptCounts
from adjudge.core.errors import InputError, unknown
from adjudge.core.invocation import option_name
from adjudge.core.models import ModelLike
from adjudge.core.notices import Notice, distinct
from adjudge.core.results import Results
from adjudge.evaluation.options import RunOptions, checked
from adjudge.gates.changes import changes_of, trade_off
from adjudge.gates.evidence import SuiteEvidence
from adjudge.gates.measured_suite import load_measured
from adjudge.gates.plan import Plan, SuiteToRun
from adjudge.gates.plan_file import located
from adjudge.gates.planned_suite import PlannedSuite, plan_suite
from adjudge.gates.roles import with_roles
from adjudge.gates.rules import decide, overall, reading_doubt, undecided
from adjudge.gates.running import run_suite
from adjudge.gates.summary import Declaration, GateResult, GateSummary, SuiteResult
from adjudge.gates.validation import check_gate, hidden_by


@dataclass
class GateRun:
    """A plan that has been checked whole, and what is known of each suite so far."""

    plan: Plan
    path: Path
    until_decided: bool
    to_run: dict[str, PlannedSuite] = field(default_factory=dict)
    evidence: dict[str, SuiteEvidence] = field(default_factory=dict)
    decided: dict[str, GateResult] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def take(self, suite: str, found: SuiteEvidence) -> None:
        self.evidence[suite] = found
        for gate in self.plan.gates_on(suite):
            with located(f"{self.path}: gate {gate.name!r}"):
                evidence = found.evidence_for(gate)
                self.notices += check_gate(gate, evidence, whole=suite not in self.to_run)
                self.decided[gate.name] = result = decide(gate, evidence)
                self.notices += hidden_by(gate, evidence)
                if doubt := reading_doubt(gate, evidence, result):
                    self.notices.append(doubt)

    async def execute(self, out: Path) -> None:
        for name, planned in self.to_run.items():
            gates = self.plan.gates_on(name)
            if self.until_decided and (not gates or overall(self.decided.values()) == "fail"):
                continue
            with located(f"{self.path}: [suites.{name}]"):
                found = await run_suite(planned, out, gates if self.until_decided else None)
            self.take(name, found)

    def summary(self, out: Path, declaration: Declaration) -> GateSummary:
        plan, unasked = self.plan, "it was not run, since another gate had already failed"
        gates = [self.decided.get(gate.name) or undecided(gate, unasked) for gate in plan.gates]
        changes = [
            change
            for name in plan.suites
            if name in self.evidence
            for change in changes_of(name, plan.gates_on(name), self.evidence[name].evidence)
        ]
        suites = [self._suite_result(name) for name in plan.suites]
        return GateSummary(
            decision=overall(gates),
            gates=gates,
            baseline=plan.baseline,
            candidate=plan.candidate or "",
            changes=changes,
            trade_off=trade_off(changes),
            suites=suites,
            plan=declaration,
            out=str(out),
            oldest_reused=min(
                filter(None, (one.oldest_reused for one in self.evidence.values())), default=None
            ),
            attempts=sum((one.attempts for one in self.evidence.values()), AttemptCounts()),
            notices=distinct([*changed_plan(declaration), *self.notices]),
        )

    def _suite_result(self, name: str) -> SuiteResult:
        planned, found = self.to_run.get(name), self.evidence.get(name)
        if found is None:
            assert planned is not None
            return SuiteResult(name=name, out=None, early_stop=planned.skipped())
        results = found.results
        board = score_results(Results(results.systems))
        unfair = fairness_notices(results.systems, parse_metric("mean"))
        notices = [*results.notices, *board.notices, *found.evidence.notices, *unfair]
        if not found.unscored():  # What a stored baseline lacks has been named already.
            notices = [notice for notice in notices if notice.code != "incomplete"]
        self.notices += [notice.about(name) for notice in notices]
        return SuiteResult(
            name=name,
            out=str(found.out) if found.out else None,
            systems=board.systems,
            unscored=found.unscored(),
            usage=found.usage,
            early_stop=found.early_stop,
            unpaired=found.evidence.unpaired,
            stored_baseline=found.stored_baseline,
        )


def prepare_gates(
    plan: Plan,
    path: Path,
    out: Path,
    baseline: ModelLike | None,
    candidate: ModelLike | None,
    given: RunOptions,
) -> GateRun:
    """Loads every suite and tries every gate on it. No model is called."""
    home = path.resolve().parent
    with located(path):
        plan = with_roles(plan, home, baseline, candidate)
    given = checked({**given, "require_current": True})
    for name in given["fresh"] or ():
        if name == plan.baseline and plan.stored_baseline():
            raise InputError(f"{option_name('fresh')}: {name!r} has stored results, and no model")
        if name not in (known := [*plan.contestants(), *plan.judges()]):
            raise InputError(f"{option_name('fresh')}: {unknown('system', name, known)}")
    gate_run = GateRun(plan, path, given["until_decided"])
    for name, suite in plan.suites.items():
        if isinstance(suite, SuiteToRun):
            with located(f"{path}: [suites.{name}]"):
                planned = gate_run.to_run[name] = plan_suite(plan, name, suite, home, out, given)
            gate_run.notices += [notice.about(name) for notice in planned.notices]
            mock = planned.mock_evidence()
            for gate in plan.gates_on(name):
                with located(f"{path}: gate {gate.name!r}"):
                    gate_run.notices += check_gate(gate, mock, whole=True)
                    planned.check_measurable(gate)
        else:
            with located(f"{path}: [suites.{name}]"):
                gate_run.plan, found = load_measured(gate_run.plan, suite, home)
            gate_run.take(name, found)
    return gate_run


def changed_plan(declaration: Declaration) -> list[Notice]:
    if not declaration.changed:
        return []
    return [
        Notice(
            "plan-changed",
            f"the plan was changed after its results were seen: {'; '.join(declaration.changes)}",
        )
    ]
