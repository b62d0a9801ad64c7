"""Has judges compare or rate answers: a run whose systems are the judges."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from adjudge.analysis.scores import score_results
from adjudge.core.attempts import StopRule
from adjudge.core.errors import InputError, some
from adjudge.core.invocation import option_name
from adjudge.core.models import Model
from adjudge.core.results import Results
from adjudge.evaluation.execute import execute
from adjudge.evaluation.options import RunOptions, checked
from adjudge.evaluation.prepare import connect, default_folder, prepare
from adjudge.importers.runs import NOTICES
from adjudge.judging.answers import AnswersToJudge, judgeable_prompts
from adjudge.judging.calls import Judging, RatingReader, VerdictReader, make_calls, on_contestants
from adjudge.judging.judged_run import JudgedRun
from adjudge.judging.label_sharing import take_labels_nearby
from adjudge.judging.prompts import JudgePrompt, JudgeSuite
from adjudge.judging.rubrics import load_rubric
from adjudge.judging.summary import Judgement, summarise_judged
from adjudge.judging.validation import standing_elsewhere
from adjudge.judging.verdicts import PANEL
from adjudge.runner.racing import RaceRule
from adjudge.runner.sampling import draw
from adjudge.runner.versions import System
from adjudge.store.reader import reading
from adjudge.store.schema import JUDGING

# These options are about the answers, and have been dealt with by the time the calls are made.
_NOT_OF_CALLS = {
    **dict.fromkeys(("data", "options", "columns", "prompt", "system_prompt", "grader", "limit")),
    **dict.fromkeys(("judge", "reader", "validated_on", "judge_prompt", "where")),
    "trials": 1,
}


@dataclass(frozen=True)
class Judges:
    """Checked, with nothing spent. `options` are those of the judges' own run."""

    judging: Judging
    wording: JudgePrompt
    systems: dict[str, System]
    options: RunOptions

    @property
    def models(self) -> list[Model]:
        """As the user gave them, so that our defaults are still known to be ours."""
        providers = (system.provider for system in self.systems.values())
        return [structs.replace(one.model, **dict.fromkeys(one.defaulted)) for one in providers]


def prepare_judges(models: Sequence[Model], judged: Sequence[str], options: RunOptions) -> Judges:
    """`judged` names the systems whose answers they will see, the baseline first."""
    if options["strict"] and options["rubric"] is not None:
        raise InputError(f"{option_name('strict')} is for pairs, so it cannot go with a rubric")
    names = [model.label for model in models]
    if PANEL in names and len(names) > 1:
        raise InputError(f"{PANEL!r} names the judges together; give that judge another label")
    if worded := [m.label for m in models if m.prompt is not None or m.system_prompt is not None]:
        raise InputError(
            f"{some(worded)}: a judge takes no prompt of its own; the judges share one"
        )
    rubric = None if options["rubric"] is None else load_rubric(options["rubric"])
    judging = Judging(dict.fromkeys(judged, ""), names, rubric, options["strict"])
    wording = JudgePrompt(rubric, options["judge_prompt"])
    systems = connect(JudgeSuite("", [], judging, wording), models, options)
    if options["validated_on"] is not None:
        settings = {name: system.settings() for name, system in systems.items()}
        inherited = standing_elsewhere(options["validated_on"], judging, wording, settings)
        judging = structs.replace(judging, inherited=inherited)
    return Judges(judging, wording, systems, options)


async def judge_answers(
    judges: Judges, answers: AnswersToJudge, folder: Path | None, stop_rule: StopRule | None
) -> Judgement:
    """`stop_rule` is about the systems judged. Raises Incomplete if there is nothing to show."""
    options = judges.options
    if isinstance(stop_rule, RaceRule) and len(answers.systems) > 2:
        # One verdict is about several systems, so none of them can be dropped.
        raise InputError(f"{option_name('until_decided')} needs exactly two systems to judge")
    judging = structs.replace(
        judges.judging, contestants={s.name: s.model for s in answers.systems}
    )
    judgeable = judgeable_prompts(answers, judging, judges.wording)
    prompts = draw(judgeable, options["seed"], options["limit"])
    given = {system.name: system.answers for system in answers.systems}
    calls = list(make_calls(prompts, given, judging, judges.wording.own_names))
    name = f"{answers.systems[0].suite or 'answers'} judged"
    suite = JudgeSuite(name, calls, judging, judges.wording)
    suite.grader = RatingReader(judging.rubric) if judging.rubric else VerdictReader()
    evaluation = prepare(suite, judges.models, checked({**options, **_NOT_OF_CALLS}))
    sources = [f"{system.name} {system.source}" for system in answers.systems]
    folder = folder or default_folder(suite, [*judging.judges, *sources, suite.template or ""])
    (done,) = await execute(
        [evaluation],
        folder,
        stop_rule=stop_rule and on_contestants(stop_rule, prompts, calls, judging),
        meta={JUDGING: judging, NOTICES: answers.notices},
    )
    with reading(folder) as stored:
        run = JudgedRun(stored)
    followed = [] if judging.inherited else take_labels_nearby(run)
    results = run.results()
    if done.halt and not any(system.outcomes for system in results.systems):
        raise done.halt
    results.notices[:0] = [*done.notices, *followed]
    summary = summarise_judged(run, results, options["by"])
    summary.attempts = done.attempts
    if keyed := [system.keyed for system in answers.systems if system.keyed]:
        summary.keyed = score_results(Results(keyed)).systems
    return summary
