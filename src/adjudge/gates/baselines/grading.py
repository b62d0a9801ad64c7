"""Copies a stored baseline into the gate's folder, and has today's grader grade its replies."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from adjudge.analysis.usage import Spending
from adjudge.core.attempts import Attempt, Grade
from adjudge.core.errors import some
from adjudge.core.hashing import digest
from adjudge.core.notices import Notice
from adjudge.core.results import SystemResults
from adjudge.core.text import count
from adjudge.evaluation.execute import execute_grading
from adjudge.evaluation.prepare import Evaluation
from adjudge.gates.baselines.loading import StoredBaseline
from adjudge.gates.summary import BaselineUse
from adjudge.importers.runs import is_run, read_run
from adjudge.runner.grading import grader_id
from adjudge.runner.resuming import record_method
from adjudge.store.schema import DATABASE
from adjudge.store.writer import RunWriter, writing

_COPY_OF = "copy of"  # The key, in the run's meta, of a hash of what was copied.


@dataclass(frozen=True)
class GradedBaseline:
    """`system` has every planned item, if only as pending. `usage` is that of graders' models.

    `gaps` counts the attempts at each item that have no score, and that no run will give one.
    """

    system: SystemResults
    use: BaselineUse
    gaps: Mapping[str, int]
    notices: list[Notice]
    usage: list[Spending]


async def grade_baseline(
    baseline: StoredBaseline, evaluation: Evaluation, folder: Path
) -> GradedBaseline:
    """The copy is kept while nothing changes, so that a judge is paid for it once."""
    _copy(baseline, evaluation, folder)
    notices = []
    if baseline.has_replies:
        done = await execute_grading(replace(evaluation, systems={}), folder, folder)
        notices = [Notice("stopped", f"stopped: {done.halt}")] if done.halt else []
    with writing(folder) as run:
        regraded, kept, unknown = _compare_grades(run, baseline, grader_id(evaluation.grader))
        run.commit()
        usage = [Spending(*used) for used in run.grader_usage()]
    use = structs.replace(baseline.use, regraded=regraded)
    notices += _notices(baseline.name, regraded, kept)
    gaps = unknown + Counter(baseline.gaps([item.id for item in evaluation.items]))
    return GradedBaseline(read_run(folder).systems[0], use, gaps, notices, usage)


def _copy(baseline: StoredBaseline, evaluation: Evaluation, folder: Path) -> None:
    grader, items = evaluation.grader, evaluation.items
    content = digest(baseline.made, baseline.trials, items, grader_id(grader))
    if is_run(folder):
        with writing(folder) as earlier:
            if earlier.meta(_COPY_OF) == content:
                if baseline.has_replies and not baseline.whole:
                    earlier.drop_grades()  # Some may be stored ones, put back below.
                    earlier.commit()
                return
    for path in folder.glob(f"{DATABASE}*"):
        path.unlink()
    with writing(folder) as run:
        run.put_system(baseline.name, baseline.settings)
        run.put_items(items, {})
        run.want(baseline.name, (item.id for item in items), baseline.trials)
        record_method(run, evaluation.suite, grader)
        for attempt, grade, is_current in baseline.made:
            run.add_attempt(attempt)
            if grade and is_current:
                run.add_grade(attempt, grader_id(grader), grade)
        run.set_meta(_COPY_OF, content)
        run.commit()


def _compare_grades(
    run: RunWriter, baseline: StoredBaseline, grader: str
) -> tuple[list[str], list[str], Counter[str]]:
    """The items whose scores changed, those that keep their old ones, and trials now unknown.

    A table or a log may lack something that the grader reads, such as the retrieved context, or
    hold replies in another tool's format. The baseline must not look worse for that.
    """
    corrected = set(baseline.use.corrected)
    if 2 * len(corrected) > baseline.use.items:
        corrected = set()  # More likely, the other tool writes its answer keys in its own way.
    trials = list(_graded_twice(run, baseline))
    kept: dict[str, None] = {}
    for attempt, was, now in () if baseline.whole else trials:
        if attempt.item not in corrected and (best := _best_of(was, now)) != now:
            run.add_grade(attempt, grader, best)
            kept[attempt.item] = None
    # If the grader misreads such replies, it cannot hold them to a corrected answer key either.
    unknown = [attempt for attempt, _, _ in trials if kept and attempt.item in corrected]
    for attempt in unknown:
        run.add_grade(attempt, grader, Grade(None, "error", note="its answer key has changed"))
    gaps = Counter(attempt.item for attempt in unknown)
    changed = {attempt.item: None for attempt, was, now in trials if was.score != now.score}
    return [item for item in changed if item not in kept and item not in gaps], list(kept), gaps


def _graded_twice(
    run: RunWriter, baseline: StoredBaseline
) -> Iterator[tuple[Attempt, Grade, Grade]]:
    """Each reply that had a score and has one now, with those two grades."""
    outcomes = {(item, one.trial): one for item, one in run.outcomes(baseline.name)}
    for attempt, was, _ in baseline.made:
        now = outcomes.get((attempt.item, attempt.trial))
        if was and now and was.score is not None and now.score is not None:
            yield attempt, was, Grade(now.score, now.status, now.answer, axes=now.axes)


def _best_of(was: Grade, now: Grade) -> Grade:
    axes = dict(now.axes or {})
    for name, score in (was.axes or {}).items():
        if name in axes and score is not None:
            axes[name] = max(score, axes[name] or 0.0)
    return structs.replace(was if (was.score or 0) > (now.score or 0) else now, axes=axes or None)


def _notices(name: str, regraded: list[str], kept: list[str]) -> list[Notice]:
    notices = []
    if regraded:
        items = f"{count(len(regraded), 'item')} ({some(regraded)})"
        text = f"{name}: its stored replies were graded again, which changed the score of {items}"
        notices.append(Notice("baseline-regraded", text))
    if kept:
        text = (
            f"{name}: today's grader gives less than the stored score on "
            f"{count(len(kept), 'item')} ({some(kept)}). The stored scores stand, since a table "
            "or a log may lack what the grader reads; a run's folder has all of it"
        )
        notices.append(Notice("baseline-scores-kept", text))
    return notices
