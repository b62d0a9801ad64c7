"""Lines with bands, or named points, in one panel or in several that share their axes."""

import math
from dataclasses import dataclass, field
from itertools import product

from adjudge.core.estimates import Estimate
from adjudge.reporting.html.charts.axes import ChartAxis, draw_x_axis, draw_y_axis, y_gutter
from adjudge.reporting.html.charts.canvas import (
    AMBER,
    BLUE,
    GREEN,
    INK,
    MUTED,
    PURPLE,
    RED,
    Anchor,
    Canvas,
    Point,
    Shape,
)
from adjudge.reporting.html.charts.forest import Bar
from adjudge.reporting.html.charts.labels import width_of

_STYLES: list[tuple[str, Shape, str]] = [
    (BLUE, "circle", ""),
    (AMBER, "square", "6 3"),
    (GREEN, "up", "2 3"),
    (PURPLE, "diamond", "9 3 2 3"),
    (RED, "down", "1 2"),
]
_LEAST_PANEL = 200
# Closer than this, the marks of a line would hide it.
_LEAST_MARK_GAP = 9
_SIDES: tuple[Anchor, ...] = ("start", "end")
_LABEL = 11.5
# How far above or below its point a label may stand.
_BESIDE = (0, -6, 6)
_AROUND = (*_BESIDE, -14, 14, -27, 27, -40, 40)


@dataclass(frozen=True)
class Dot:
    """`tip` shows on hover."""

    x: float
    y: float
    low: float
    high: float
    tip: str = ""

    @classmethod
    def of(cls, x: float, estimate: Estimate, tip: str = "") -> "Dot":
        return cls(x, estimate.value, estimate.low, estimate.high, tip)


@dataclass(frozen=True)
class Panel:
    """`lines` and `points` are by name. A line has the same style in every panel."""

    title: str = ""
    lines: dict[str, list[Dot]] = field(default_factory=dict)
    points: dict[str, Dot] = field(default_factory=dict)


@dataclass(frozen=True)
class Plot:
    panels: list[Panel]
    x: ChartAxis
    y: ChartAxis
    bar: Bar | None = None

    def draw(self, canvas: Canvas) -> float:
        names = list({name: None for panel in self.panels for name in panel.lines})
        top = self._draw_legend(canvas, names)
        widest = max(width_of(panel.title, 13) for panel in self.panels) + 35
        columns = min(len(self.panels), max(2, int(canvas.width / max(_LEAST_PANEL, widest))))
        gutter = y_gutter(self.y)
        width = (canvas.width - gutter + 12) / columns
        head = 24 if any(panel.title for panel in self.panels) else 8
        height = min(250, 0.7 * (width - 24))
        key: list[str] = []
        for place, panel in enumerate(self.panels):
            row, column = divmod(place, columns)
            left, upper = gutter + column * width, top + row * (head + height + 30) + head
            frame = _Frame(canvas, self.x, self.y, left, left + width - 24, upper, upper + height)
            frame.draw_axes(labelled=column == 0)
            canvas.text(left, upper - 14, panel.title, size=12, bold=True, room=width - 24)
            if self.bar:
                frame.draw_bar(self.bar)
            for name, dots in panel.lines.items():
                frame.draw_line(dots, *_STYLES[names.index(name) % len(_STYLES)])
            key += frame.draw_points(panel.points)
        bottom = top + math.ceil(len(self.panels) / columns) * (head + height + 30)
        centre, room = (canvas.width + gutter) / 2, canvas.width - gutter
        canvas.text(centre, bottom + 1, self.x.title, MUTED, "middle", size=12, room=room)
        longest = max((width_of(name, _LABEL) for name in key), default=0) + 35
        across = max(1, int(canvas.width / longest))
        room, indent = canvas.width / across, width_of(f"{len(key)}. ", _LABEL)
        for place, name in enumerate(key):
            row, column = divmod(place, across)
            x, y = column * room, bottom + 24 + 16 * row
            canvas.text(x, y, f"{place + 1}.", MUTED, size=_LABEL)
            canvas.text(x + indent, y, name, size=_LABEL, room=room - indent - 8)
        return bottom + 11 + (8 + 16 * math.ceil(len(key) / across) if key else 0)

    def _draw_legend(self, canvas: Canvas, names: list[str]) -> float:
        canvas.text(0, 9, self.y.title, MUTED, size=12, room=canvas.width)
        x, y = width_of(self.y.title, 12) + 24, 9.0
        keys = [(name, *_STYLES[at % len(_STYLES)]) for at, name in enumerate(names) if name]
        for name, colour, shape, dash in keys:
            width = 34 + width_of(name, 12)
            if x + width > canvas.width:
                x, y = 0, y + 19
            canvas.line([(x, y), (x + 28, y)], colour, 2, dash)
            canvas.mark((x + 14, y), colour, shape, 3.5)
            canvas.text(x + 34, y, name, size=12, room=canvas.width - 34)
            x += width + 16
        return y + 15


@dataclass(frozen=True)
class _Frame:
    canvas: Canvas
    x: ChartAxis
    y: ChartAxis
    left: float
    right: float
    top: float
    bottom: float

    def at(self, x: float, y: float) -> Point:
        return self.x.place(x, self.left, self.right), self.y.place(y, self.bottom, self.top)

    def draw_axes(self, labelled: bool) -> None:
        span = self.top, self.bottom
        draw_x_axis(self.canvas, self.x, self.left, self.right, span)
        draw_y_axis(self.canvas, self.y, self.left, self.right, span, labelled)

    def draw_bar(self, bar: Bar) -> None:
        _, y = self.at(self.x.low, bar.value)
        if bar.failing == "below":
            self.canvas.box((self.left, y), (self.right - self.left, self.bottom - y), RED, 0.07)
        self.canvas.line([(self.left, y), (self.right, y)], INK, 1.25, "4 2")

    def draw_line(self, dots: list[Dot], colour: str, shape: Shape, dash: str) -> None:
        band = [self.at(d.x, d.high) for d in dots] + [self.at(d.x, d.low) for d in dots[::-1]]
        self.canvas.area(band, colour, 0.15)
        self.canvas.line([self.at(dot.x, dot.y) for dot in dots], colour, 2, dash)
        is_roomy = len(dots) * _LEAST_MARK_GAP <= self.right - self.left
        for dot in dots if is_roomy else ():
            self.canvas.mark(self.at(dot.x, dot.y), colour, shape, 3, dot.tip)

    def draw_points(self, points: dict[str, Dot]) -> list[str]:
        """Names stand beside their points or, where crowded, numbers do. Returns the numbered."""
        places = [self.at(dot.x, dot.y) for dot in points.values()]
        for (name, dot), place in zip(points.items(), places, strict=True):
            (x, low), (_, high) = self.at(dot.x, dot.low), self.at(dot.x, dot.high)
            self.canvas.box((x - 1, high), (2, low - high), BLUE, 0.3)
            self.canvas.mark(place, BLUE, "circle", tip=f"{name}: {dot.tip}")
        labels, key = self._labels(list(points), places, _BESIDE), []
        if len(labels) < len(points):
            numbers = [str(number) for number in range(1, len(points) + 1)]
            labels = self._labels(numbers, places, _AROUND)
            key = list(points)
        for text, (x, y), anchor, dy in labels:
            near = x + (7 if anchor == "start" else -7)
            if abs(dy) > max(_BESIDE):
                self.canvas.line([(x, y), (near, y + dy)], MUTED, 0.75)
            self.canvas.text(near, y + dy, text, INK, anchor, size=_LABEL)
        return key

    def _labels(
        self, texts: list[str], places: list[Point], shifts: tuple[int, ...]
    ) -> list[tuple[str, Point, Anchor, int]]:
        """Each text that has room near its point: with the point, its side and its shift."""
        taken = [(x - 4, x + 4, y) for x, y in places]
        labels = []
        for text, (x, y) in zip(texts, places, strict=True):
            width = width_of(text, _LABEL)
            for dy, anchor in product(shifts, _SIDES):
                start = x + 7 if anchor == "start" else x - 7 - width
                end, level = start + width, y + dy
                clash = any(a < end and start < b and abs(level - at) < 12 for a, b, at in taken)
                if not clash and self.left <= start and end <= self.canvas.width:
                    labels.append((text, (x, y), anchor, dy))
                    taken.append((start, end, level))
                    break
        return labels
