"""`adjudge run`."""

import os
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, Unpack

from adjudge.commands.common import command
from adjudge.core.concurrency import wait_for
from adjudge.core.models import ModelsLike, as_models, with_defaults
from adjudge.core.references import is_reference
from adjudge.evaluation.evaluate import Evaluated, RunSummary, evaluate
from adjudge.evaluation.filters import described, wanted_tags
from adjudge.evaluation.graders import with_base_url
from adjudge.evaluation.options import RunOptions, checked
from adjudge.evaluation.prepare import default_folder, prepare, stop_rule_for
from adjudge.evaluation.sweeps import variants
from adjudge.reporting.views.runs import run_summary
from adjudge.suites.loading import SuiteLike
from adjudge.suites.suite import Suite


@command(run_summary, place="run")
def run(
    suite: SuiteLike,
    model: ModelsLike,
    *,
    base_url: str | None = None,
    out: str | os.PathLike[str] | None = None,
    **given: Unpack[RunOptions],
) -> RunSummary:
    """Runs one or more systems on a suite, and compares each with the first.

    `base_url`, `temperature` and `max_tokens` apply to the systems that have none of their own. The
    same call again resumes the run.

    Args:
        suite: A benchmark's name, a table's path, `file.py:name`, a `Suite` or a list of items.
        model: A name such as "openai/NAME", a function or a `Model`, or a list or dict of them.
        out: The run folder. By default, one under `runs/`.
    """
    # Prepared outside the event loop, since a user's module may start one of its own.
    return wait_for(_prepared(suite, model, base_url, out, checked(given))).checked_summary()


@command(run_summary, place="run")
async def run_async(
    suite: SuiteLike,
    model: ModelsLike,
    *,
    base_url: str | None = None,
    out: str | os.PathLike[str] | None = None,
    **given: Unpack[RunOptions],
) -> RunSummary:
    """As `run`, on the caller's event loop, where async systems and graders then run too."""
    return (await _prepared(suite, model, base_url, out, checked(given))).checked_summary()


def _prepared(
    suite: SuiteLike,
    model: ModelsLike,
    base_url: str | None,
    out: str | os.PathLike[str] | None,
    options: RunOptions,
) -> Coroutine[Any, Any, Evaluated]:
    given = [with_defaults(one, {"base_url": base_url}) for one in as_models(model)]
    swept = [(one.label, varied) for one in given for varied in variants(one, options["vary"])]
    models = [varied for _, varied in swept]
    options = with_base_url(options, base_url)
    # A model's name stands for all its variants.
    options["fresh"] = [
        name
        for fresh in options["fresh"] or ()
        for name in [varied.label for label, varied in swept if label == fresh] or [fresh]
    ]
    stop_rule = stop_rule_for([one.label for one in models], options)
    evaluation = prepare(suite, models, options)
    if out is None:
        # Not the variants' names, so that the command with one more finds the others' replies.
        names = [*(one.label for one in given), _home(suite, evaluation.suite)]
        names += ["varied"] if options["vary"] else []
        names += [described(where)] if (where := wanted_tags(options["where"])) else []
        out = default_folder(evaluation.suite, names)
    return evaluate(evaluation, Path(out), stop_rule=stop_rule)


def _home(given: SuiteLike, loaded: Suite) -> str:
    """Tells apart suites of one name, and stays the same when items are added."""
    if not isinstance(given, str | os.PathLike):
        return loaded.items[0].input
    is_own = is_reference(str(given)) or Path(given).is_file()
    return os.path.relpath(given) if is_own else ""
