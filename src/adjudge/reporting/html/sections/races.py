"""A race: how far each system got, and how the scores moved as the items came in."""

from collections.abc import Iterator

from adjudge.analysis.early_stopping import Look, score_path
from adjudge.analysis.pairing import counted_ids
from adjudge.core.races import RaceOutcome
from adjudge.core.text import count
from adjudge.reporting.findings import Findings
from adjudge.reporting.html.charts.axes import ChartAxis, score_axis
from adjudge.reporting.html.charts.lanes import Lane, Lanes
from adjudge.reporting.html.charts.plot import Dot, Panel, Plot
from adjudge.reporting.html.parts import Figure, Part
from adjudge.reporting.views.wording import rate_and_interval

# A plot has this many styles of line.
_MOST_LINES = 5
_MOST_DOTS = 40


def race(found: Findings) -> Iterator[Part]:
    if not (outcome := found.race) or not outcome.items:
        return
    lanes = _lanes(outcome)
    x = ChartAxis(0, outcome.items, "whole", "items drawn")
    yield Figure(
        "How far each system got",
        Lanes(lanes, x),
        "Every system still in the race answered the same items, in a random order. Each was "
        "dropped as soon as another was shown to be better.",
    )
    # Two systems have the path of their difference, which says more.
    if not found.path and (paths := _paths(found, lanes)):
        yield _score_figure(found, paths, x)


def _lanes(outcome: RaceOutcome) -> list[Lane]:
    """Those who got furthest come first."""
    after = f"after {count(outcome.items, 'item')}"
    lanes = [
        Lane(name, outcome.items, f"still in the race {after}", "unsure")
        for name in outcome.running
        if name != outcome.best
    ]
    if outcome.best is not None:
        lanes.insert(0, Lane(outcome.best, outcome.items, f"picked {after}", "good"))
    for drop in reversed(outcome.dropped):
        text = f"dropped after {count(drop.items, 'item')}, behind {drop.by}"
        lanes.append(Lane(drop.system, drop.items, text, "note"))
    return lanes


def _paths(found: Findings, lanes: list[Lane]) -> dict[str, list[Look]]:
    systems = {system.base_name: system for system in found.systems}
    furthest = [systems[lane.label] for lane in lanes[:_MOST_LINES]]
    paths = {one.base_name: score_path(one, counted_ids(one), "mean") for one in furthest}
    return {name: path for name, path in paths.items() if path}


def _score_figure(found: Findings, paths: dict[str, list[Look]], x: ChartAxis) -> Figure:
    scale = found.systems[0].scale

    def dot(name: str, look: Look) -> Dot:
        # No band: the race compares item by item, so overlapping intervals would mislead.
        value, score = look.estimate.value, rate_and_interval(look.estimate, scale)
        return Dot(look.items, value, value, value, f"{name}, {count(look.items, 'item')}: {score}")

    gap = x.high / _MOST_DOTS
    lines = {name: [dot(name, look) for look in _spaced(path, gap)] for name, path in paths.items()}
    y = score_axis(scale, "score so far").fitted_to(d.y for line in lines.values() for d in line)
    caption = "A line ends where its system left the race."
    if len(paths) < len(found.systems):
        caption += f" These are the {count(len(paths), 'system')} that got furthest."
    return Figure("Scores as the items came in", Plot([Panel(lines=lines)], x, y), caption)


def _spaced(path: list[Look], gap: float) -> list[Look]:
    """The last look, and those before it that are `gap` items from the next and from the start."""
    kept = [path[-1]]
    for look in reversed(path):
        if gap <= look.items <= kept[-1].items - gap:
            kept.append(look)
    return kept[::-1]
