"""`adjudge demo`."""

import os
from pathlib import Path

from adjudge.analysis.comparisons import Compared, compare_results
from adjudge.commands.common import command
from adjudge.commands.gate import gate
from adjudge.commands.report import write_demo_report
from adjudge.core.errors import InputError
from adjudge.core.hashing import digest
from adjudge.core.invocation import option
from adjudge.core.models import Model, ModelLike, as_models, with_defaults
from adjudge.core.notices import distinct
from adjudge.gates.summary import Demo, GateSummary
from adjudge.importers.runs import read_run
from adjudge.providers.registry import find_provider
from adjudge.reporting.views.demo import demo_view

_EXAMPLE = Path(__file__).parent.parent / "examples" / "refund_desk"
_NOTE = (
    "A and B are really run, but they are teaching rules, not language models.\n"
    "The requests repeat a few templates, so they say nothing about real customers."
)


@command(demo_view)
def demo(
    *,
    model: ModelLike | None = None,
    base_url: str | None = None,
    out: str | os.PathLike[str] = "refund-desk",
) -> Demo:
    """Puts two rule systems, and `model` if given, through the gates of a fictional refund desk.

    Args:
        model: A model to put through the same gates, after the two rule systems.
        out: The folder for the example's files and its runs. No file in it is overwritten.
    """
    folder = Path(out)
    if model is None and base_url is not None:
        raise InputError(f"{option('base_url')} needs {option('model')}")
    candidates: list[ModelLike] = ["A", "B"]
    if model is not None:
        candidates.append(_checked(model, base_url))
    files = {path.name: path.read_bytes() for path in sorted(_EXAMPLE.glob("*.*"))}
    kept = _copy(files, folder)
    # It runs the originals, so that its story holds whatever was edited. Naming the runs after
    # them lets a later release use the same folder.
    runs = folder / "runs" / digest(files)[:6]
    decisions = [_decide(candidate, runs) for candidate in candidates]
    compared = _a_minus_b(decisions[0])
    assert compared.comparison is not None
    summary = Demo(
        note=_NOTE,
        systems=compared.systems,
        comparison=compared.comparison,
        decisions=decisions,
        out=str(folder),
        kept=kept,
        report=None,
        notices=distinct([notice for decision in decisions for notice in decision.notices]),
    )
    summary.report = write_demo_report(summary)
    return summary


def _checked(model: ModelLike, base_url: str | None) -> Model:
    chosen = with_defaults(as_models([model])[0], {"base_url": base_url})
    if chosen.label in ("A", "B"):
        raise InputError(f"the demo has its own system {chosen.label}; give yours another label")
    find_provider(chosen)
    return chosen


def _copy(files: dict[str, bytes], folder: Path) -> list[str]:
    """Returns the names of the files that were there with other contents."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder with {option('out')}")
    folder.mkdir(parents=True, exist_ok=True)
    kept = []
    for name, content in files.items():
        try:
            with (folder / name).open("xb") as file:
                file.write(content)
        except FileExistsError:
            if (folder / name).read_bytes() != content:
                kept.append(name)
    return kept


def _decide(candidate: ModelLike, runs: Path) -> GateSummary:
    baseline = "B" if candidate == "A" else "A"
    decision = gate(_EXAMPLE / "plan.toml", baseline=baseline, candidate=candidate, out=runs)
    assert isinstance(decision, GateSummary)
    return decision


def _a_minus_b(decision: GateSummary) -> Compared:
    run = next(suite.out for suite in decision.suites if suite.name == "ordinary")
    assert run is not None
    return compare_results(read_run(Path(run)), baseline="B", candidate="A", bootstrap=True)
