from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from adjudge.cli import flags
from adjudge.core.errors import InputError
from adjudge.core.notices import Notice
from adjudge.core.summary import Summary
from adjudge.files.paths import path_or_url

EXAMPLE = "adjudge run gsm8k --model openai/old --model openai/new --trials 4"


def run(
    suite: Annotated[
        list[str],
        Argument(
            metavar="SUITE...",
            help="Benchmarks (gsm8k, mmlu, humaneval, ...), tables of items, or file.py:name.",
        ),
    ],
    *,
    model: Annotated[
        list[str],
        Option(
            metavar="[LABEL=]M",
            help="openai/NAME, anthropic/NAME, hf/NAME or file.py:function. First: the baseline.",
        ),
    ],
    base_url: flags.BaseUrls = None,
    settings: flags.Settings = None,
    out: flags.Out = None,
    data: Annotated[
        list[str] | None,
        Option(
            metavar="[SUITE=]PATH",
            help="The benchmark's file or folder. With several suites, give it for each.",
        ),
    ] = None,
    **options: Any,
) -> Summary:
    """Run systems on suites and compare them.

    The same command again resumes, and asks only for what is missing.
    """
    from adjudge.commands.run import run

    models = flags.models_from_flags(model, base_url, settings, options)
    paths, notices = _paths(data or [], suite)
    summary = run(suite, models, out=out, data=paths, **options)
    summary.notify(*notices)
    return summary


def _paths(given: list[str], suites: list[str]) -> tuple[Any, list[Notice]]:
    """A path may itself hold a `=`, so only a suite's name counts before one."""
    paths = {}
    for text in given:
        name, equals, path = text.partition("=")
        is_named = equals and (name in suites or (suites[1:] and not Path(text).exists()))
        if not is_named and suites[1:]:
            raise InputError(f"with several suites, write --data SUITE=PATH, not {text!r}")
        paths[name if is_named else suites[0]] = path_or_url(Path(), path if is_named else text)
    text = "--data was given more than once for a suite, and only its last value is used"
    return paths, [Notice("repeated-flag", text)] if len(paths) < len(given) else []
