"""Scores along a numeric tag, and the heat map of length by depth."""

from collections.abc import Iterator

from adjudge.analysis.curve_points import Cell
from adjudge.analysis.curves import Curve
from adjudge.core.numbers import rate
from adjudge.core.text import count
from adjudge.reporting.findings import Findings
from adjudge.reporting.html.charts.axes import ChartAxis, score_axis
from adjudge.reporting.html.charts.forest import Bar
from adjudge.reporting.html.charts.heat import HeatMap, Tile
from adjudge.reporting.html.charts.plot import Dot, Panel, Plot
from adjudge.reporting.html.parts import Figure, Fold, Part, own_notices
from adjudge.reporting.html.sections.scores import metric_title
from adjudge.reporting.views.curves import figure_lines, points_table, position_text
from adjudge.reporting.views.wording import rate_and_interval


def positions(found: Findings) -> Iterator[Part]:
    if found.curves is None:
        return
    for system in found.curves.systems:
        if curve := system.curve:
            yield curve_figure(system.name, curve)
            yield from figure_lines(curve)
            yield Fold("The numbers", [points_table(curve)])
            if curve.grid:
                yield heat_figure(system.name, curve)
    yield from own_notices(found.curves.notices, found.notices)


def curve_figure(name: str, curve: Curve) -> Figure:
    dots = [
        Dot.of(p.at, p.score, f"{position_text(p)}: {rate_and_interval(p.score, curve.scale)}")
        for p in curve.points
        if p.score
    ]
    x = ChartAxis(curve.points[0].start, curve.points[-1].end, title=curve.tag)
    y = score_axis(curve.scale, metric_title(curve.metric))
    caption = (
        "The band is the 95% interval at each position. The mean below weighs every stretch of "
        "the axis alike, so it can differ from the mean of the items."
    )
    bar = None
    if curve.threshold is not None:
        bar = Bar(curve.threshold, failing="below")
        caption += f" The dashed line is the threshold, {rate(curve.threshold, curve.scale)}."
    return Figure(f"{name} along {curve.tag}", Plot([Panel(lines={"": dots})], x, y, bar), caption)


def heat_figure(name: str, curve: Curve) -> Figure:
    def tile(row: str, cell: Cell) -> Tile:
        where = f"{curve.grid_by} {row}, {curve.tag} {position_text(cell)}"
        if cell.score is None:
            return Tile(None, f"{where}: {'too long' if cell.too_long else 'not scored'}")
        score = rate(cell.score.value, curve.scale)
        return Tile(cell.score.value, f"{where}: {score} of {count(cell.attempts, 'attempt')}")

    rows = {
        row.name: [None if cell is None else tile(row.name, cell) for cell in row.cells]
        for row in curve.grid
    }
    columns = [f"{p.at:,.0f}" if abs(p.at) >= 100 else f"{p.at:.3g}" for p in curve.points]
    caption = "Darker is worse. Each cell rests on few attempts, so read regions and not cells."
    if any(tile and tile.value is None for tiles in rows.values() for tile in tiles):
        caption += " A cross has no score, as when the input was past the context window."
    chart = HeatMap(rows, columns, str(curve.grid_by), curve.tag, score_axis(curve.scale))
    return Figure(f"{name}: {curve.grid_by} by {curve.tag}", chart, caption)
