"""Rows of intervals on one axis, and optionally a line that they are measured against."""

import math
from dataclasses import dataclass
from typing import Literal

from adjudge.core.estimates import Estimate
from adjudge.reporting.blocks import Tone
from adjudge.reporting.html.charts.axes import ChartAxis, draw_x_axis
from adjudge.reporting.html.charts.canvas import INK, MARKS, MUTED, RED, Canvas
from adjudge.reporting.html.charts.labels import width_of
from adjudge.stats.estimate import Posterior

# Below this width, a row's text goes above its interval.
_ROOMY = 560
_STRIPED_FROM = 10
_ROW, _TEXT_LINE = 26, 17
_BELL_SDS, _BELL_HEIGHT = 3.5, 20


@dataclass(frozen=True)
class ForestRow:
    """`text` gives the numbers. With `sd`, the row is a bell curve."""

    label: str
    value: float
    low: float
    high: float
    text: str = ""
    tone: Tone = "plain"
    sd: float | None = None

    @classmethod
    def of(cls, label: str, estimate: Estimate, text: str, tone: Tone = "plain") -> "ForestRow":
        sd = estimate.sd if isinstance(estimate, Posterior) else None
        return cls(label, estimate.value, estimate.low, estimate.high, text, tone, sd)

    @property
    def reach(self) -> tuple[float, float]:
        spread = _BELL_SDS * (self.sd or 0)
        return min(self.low, self.value - spread), max(self.high, self.value + spread)


@dataclass(frozen=True)
class Bar:
    """A value to measure against. The `failing` side of it is shaded."""

    value: float
    label: str = ""
    failing: Literal["below", "above"] | None = None


@dataclass(frozen=True)
class Forest:
    """A string among the rows is a heading. With `zoom`, the axis closes in on the rows."""

    rows: list[ForestRow | str]
    axis: ChartAxis
    bar: Bar | None = None
    zoom: bool = True

    def draw(self, canvas: Canvas) -> float:
        rows = [row for row in self.rows if isinstance(row, ForestRow)]
        ends = [end for row in rows for end in row.reach] + ([self.bar.value] if self.bar else [])
        axis = self.axis.fitted_to(ends) if self.zoom else self.axis
        width = canvas.width
        stacked = width < _ROOMY
        labels = min(0.36 * width, max(width_of(row.label) for row in rows))
        texts = max(width_of(row.text) for row in rows)
        left, right = (10, width - 10) if stacked else (labels + 20, width - texts - 22)

        top = 22 if self.bar and self.bar.label else 4
        heights = [self._text_height(row, width) * stacked + _height(row) for row in self.rows]
        bottom = top + sum(heights) + 2
        # Stacked text runs across the plot, so there each row has its own stretch of the lines.
        draw_x_axis(canvas, axis, left, right, (bottom - 4 if stacked else top, bottom))
        if not stacked:
            self._draw_bar(canvas, axis, (left, right), (top, bottom))
        y = float(top)
        for place, (row, height) in enumerate(zip(self.rows, heights, strict=True)):
            y += height
            middle = y - _ROW / 2
            if isinstance(row, str):
                canvas.text(0, middle + 2, row, bold=True, room=width)
                continue
            if stacked:
                self._draw_above(canvas, row, y - height)
                canvas.box((left, middle - 9), (right - left, 18), MUTED, 0.07)
                self._draw_bar(canvas, axis, (left, right), (middle - 9, middle + 9))
            else:
                if place % 2 and len(rows) >= _STRIPED_FROM:
                    canvas.box((0, y - height), (width, height), MUTED, 0.06)
                canvas.text(0, middle, row.label, room=labels)
                canvas.text(width, middle, row.text, _text_colour(row), "end")
            _draw_interval(canvas, row, axis, (left, right), middle)
        if self.bar and self.bar.label:
            half = width_of(self.bar.label, 12) / 2
            x = min(max(axis.place(self.bar.value, left, right), half), width - half)
            canvas.text(x, 10, self.bar.label, INK, "middle", size=12)
        if axis.title:
            centre = (left + right) / 2
            room = 2 * min(centre, width - centre)
            canvas.text(centre, bottom + 30, axis.title, MUTED, "middle", size=12, room=room)
        return bottom + (40 if axis.title else 22)

    def _draw_bar(
        self,
        canvas: Canvas,
        axis: ChartAxis,
        across: tuple[float, float],
        span: tuple[float, float],
    ) -> None:
        if self.bar is None:
            return
        (left, right), (top, bottom) = across, span
        x = axis.place(self.bar.value, left, right)
        if self.bar.failing:
            start, end = (left, x) if self.bar.failing == "below" else (x, right)
            canvas.box((start, top), (end - start, bottom - top), RED, 0.12)
        canvas.line([(x, top), (x, bottom)], INK, 1.25, "4 2")

    @staticmethod
    def _text_height(row: ForestRow | str, width: float) -> float:
        if isinstance(row, str) or not (row.label or row.text):
            return 0
        return _TEXT_LINE * (1 if width_of(row.label) + width_of(row.text) + 8 <= width else 2) + 2

    def _draw_above(self, canvas: Canvas, row: ForestRow, top: float) -> None:
        width = canvas.width
        canvas.text(0, top + 12, row.label, room=width)
        y = top + self._text_height(row, width) - 7
        canvas.text(width, y, row.text, _text_colour(row), "end", room=width)


def _height(row: ForestRow | str) -> float:
    return _ROW + (6 if isinstance(row, str) or row.sd else 0)


def _text_colour(row: ForestRow) -> str:
    return MARKS[row.tone][0] if row.tone in ("good", "bad") else MUTED


def _draw_interval(
    canvas: Canvas, row: ForestRow, axis: ChartAxis, across: tuple[float, float], y: float
) -> None:
    colour, shape = MARKS[row.tone]
    if row.sd:
        y += 6
        steps = [_BELL_SDS * step / 20 for step in range(-20, 21)]
        bell = [
            (axis.place(row.value + z * row.sd, *across), y - _BELL_HEIGHT * math.exp(-z * z / 2))
            for z in steps
        ]
        canvas.area(bell, colour, 0.25)
    low, value, high = (axis.place(at, *across) for at in (row.low, row.value, row.high))
    if high > low:
        canvas.line([(low, y), (high, y)], colour, 2)
        for end in (low, high):
            canvas.line([(end, y - 4), (end, y + 4)], colour, 1.5)
    canvas.mark((value, y), colour, shape, 3 if row.sd else 4.5)
