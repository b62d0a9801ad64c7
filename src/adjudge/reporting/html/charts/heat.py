"""A grid of scores, in shades that differ in lightness and so survive any colour vision."""

import math
from dataclasses import dataclass
from itertools import pairwise

from adjudge.reporting.html.charts.axes import ChartAxis
from adjudge.reporting.html.charts.canvas import MUTED, Canvas
from adjudge.reporting.html.charts.labels import width_of

# From the lowest score to the highest: failures are dark, so that they stand out.
_RAMP = ((74, 20, 60), (190, 62, 48), (240, 170, 98), (226, 238, 244))
_LABEL = 11.5
_KEY_STEPS = 10


@dataclass(frozen=True)
class Tile:
    """`value` is None where something was asked and nothing scored."""

    value: float | None
    tip: str


@dataclass(frozen=True)
class HeatMap:
    """`rows` has a tile or None for each of `columns`. `axis` is the range of the values."""

    rows: dict[str, list[Tile | None]]
    columns: list[str]
    row_title: str
    column_title: str
    axis: ChartAxis

    def draw(self, canvas: Canvas) -> float:
        labels = min(0.25 * canvas.width, max(width_of(name, _LABEL) for name in self.rows))
        left, top = labels + 8, 24
        width = (canvas.width - left) / len(self.columns)
        height = max(8, min(24, 380 // len(self.rows)))
        canvas.text(0, 9, self.row_title, MUTED, size=12, room=canvas.width)
        for place, (name, tiles) in enumerate(self.rows.items()):
            y = top + place * height
            if place % math.ceil(15 / height) == 0:
                canvas.text(labels, y + height / 2, name, MUTED, "end", size=_LABEL, room=labels)
            for column, tile in enumerate(tiles):
                if tile:
                    self._draw_tile(canvas, tile, left + column * width, y, width - 1, height - 1)
        bottom = top + height * len(self.rows)
        widest = max(width_of(name, _LABEL) for name in self.columns)
        for column in range(0, len(self.columns), math.ceil((widest + 10) / width)):
            x = min(left + (column + 0.5) * width, canvas.width - widest / 2)
            canvas.text(x, bottom + 11, self.columns[column], MUTED, "middle", size=_LABEL)
        centre, room = (left + canvas.width) / 2, canvas.width - left
        canvas.text(centre, bottom + 29, self.column_title, MUTED, "middle", size=12, room=room)
        self._draw_key(canvas, centre, bottom + 52)
        return bottom + 62

    def _draw_tile(
        self, canvas: Canvas, tile: Tile, x: float, y: float, width: float, height: float
    ) -> None:
        size = max(width, 1), height
        if tile.value is None:
            canvas.box((x, y), size, MUTED, 0.1, tile.tip)
            canvas.line([(x, y), (x + width, y + height)], MUTED)
            canvas.line([(x, y + height), (x + width, y)], MUTED)
        else:
            canvas.box((x, y), size, _shade(self.axis.place(tile.value, 0, 1)), tip=tile.tip)

    def _draw_key(self, canvas: Canvas, centre: float, y: float) -> None:
        axis, step = self.axis, 12
        left = centre - step * (_KEY_STEPS + 1) / 2
        for place in range(_KEY_STEPS + 1):
            canvas.box((left + place * step, y - 5), (step, 10), _shade(place / _KEY_STEPS))
        canvas.text(left - 6, y, axis.label(axis.low), MUTED, "end", size=_LABEL)
        canvas.text(2 * centre - left + 6, y, axis.label(axis.high), MUTED, size=_LABEL)


def _shade(share: float) -> str:
    steps = list(pairwise(_RAMP))
    place = min(int(share * len(steps)), len(steps) - 1)
    part = share * len(steps) - place
    return "#" + "".join(
        f"{round(a + (b - a) * part):02x}" for a, b in zip(*steps[place], strict=True)
    )
