"""Writes SVG. All text is escaped here, and colours are plain attributes that any editor reads."""

import re
from dataclasses import dataclass
from html import escape
from typing import Literal, Protocol

from markupsafe import Markup

from adjudge.core.text import escape_controls
from adjudge.reporting.blocks import Tone
from adjudge.reporting.html.charts.labels import SIZE, Shortener

PAPER, INK, MUTED, RULE = "#ffffff", "#1c2230", "#5b6475", "#e1e4ea"
BLUE, GREEN, RED, AMBER, PURPLE = "#1f63c6", "#0b7358", "#c0341d", "#946000", "#8a4bb8"
# What a dark page shows each of them as.
DARK = {
    PAPER: "#1a1e27",
    INK: "#e7eaf0",
    MUTED: "#a0a9ba",
    RULE: "#323948",
    BLUE: "#74aaff",
    GREEN: "#4fd1a8",
    RED: "#ff8f7a",
    AMBER: "#e8b64c",
    PURPLE: "#c9a0f0",
}

Shape = Literal["circle", "ring", "square", "diamond", "up", "down"]
Anchor = Literal["start", "middle", "end"]
Point = tuple[float, float]

# A tone has a shape as well as a colour, for readers who cannot tell the colours apart.
MARKS: dict[Tone, tuple[str, Shape]] = {
    "plain": (BLUE, "circle"),
    "strong": (INK, "diamond"),
    "note": (MUTED, "square"),
    "good": (GREEN, "up"),
    "bad": (RED, "down"),
    "unsure": (AMBER, "ring"),
}
_CORNERS: dict[Shape, list[Point]] = {
    "square": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "diamond": [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
    "up": [(0, -1.4), (1.3, 1), (-1.3, 1)],
    "down": [(0, 1.4), (1.3, -1), (-1.3, -1)],
}
_NOT_XML = re.compile("[\ufffe\uffff]")


class Chart(Protocol):
    def draw(self, canvas: "Canvas") -> float:
        """Fills the canvas's width, and returns the height that it used."""


@dataclass(frozen=True)
class _Label:
    """A text that is to fit its `room`, once the chart's other texts are known."""

    text: str
    room: float
    size: float

    def markup(self, shortener: Shortener) -> str:
        short = shortener.fitted(self.text, self.room, self.size)
        return _escaped(short) + (_tip(self.text) if short != self.text else "")


class Canvas:
    def __init__(self, width: float) -> None:
        self.width = width
        self._markup: list[str | _Label] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        colour: str = INK,
        anchor: Anchor = "start",
        *,
        size: float = SIZE,
        bold: bool = False,
        room: float | None = None,
    ) -> None:
        """Centred on `y`. Text that is longer than `room` is shortened, and shows on hover."""
        self._add(
            "text",
            _escaped(text) if room is None else _Label(text, room, size * (1.07 if bold else 1)),
            x=x,
            y=y + 0.35 * size,
            fill=colour,
            text_anchor=None if anchor == "start" else anchor,
            font_size=None if size == SIZE else size,
            font_weight=600 if bold else None,
        )

    def line(self, points: list[Point], colour: str, width: float = 1, dash: str = "") -> None:
        self._add(
            "polyline",
            points=_listed(points),
            fill="none",
            stroke=colour,
            stroke_width=width,
            stroke_dasharray=dash or None,
            stroke_linejoin="round",
        )

    def area(self, points: list[Point], colour: str, opacity: float) -> None:
        self._add("polygon", points=_listed(points), fill=colour, fill_opacity=opacity)

    def box(
        self, corner: Point, size: Point, colour: str, opacity: float | None = None, tip: str = ""
    ) -> None:
        (x, y), (width, height) = corner, size
        self._add(
            "rect",
            _tip(tip),
            x=x,
            y=y,
            width=width,
            height=height,
            fill=colour,
            fill_opacity=opacity,
        )

    def mark(
        self, at: Point, colour: str, shape: Shape, radius: float = 4.5, tip: str = ""
    ) -> None:
        x, y = at
        if shape == "ring":
            self._add(
                "circle", _tip(tip), cx=x, cy=y, r=radius, fill=PAPER, stroke=colour, stroke_width=2
            )
        elif shape == "circle":
            self._add("circle", _tip(tip), cx=x, cy=y, r=radius, fill=colour)
        else:
            corners = [(x + radius * dx, y + radius * dy) for dx, dy in _CORNERS[shape]]
            self._add("polygon", _tip(tip), points=_listed(corners), fill=colour)

    def svg(self, height: float, label: str) -> Markup:
        shortener = Shortener(part.text for part in self._markup if isinstance(part, _Label))
        parts = (p.markup(shortener) if isinstance(p, _Label) else p for p in self._markup)
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {height:.0f}" '
            f'width="{self.width:g}" height="{height:.0f}" role="img" '
            f'aria-label="{_escaped(label)}" font-size="{SIZE}" '
            f'font-family="Helvetica, Arial, sans-serif">'
            f'<rect width="100%" height="100%" fill="{PAPER}"/>{"".join(parts)}</svg>'
        )

    def _add(self, tag: str, content: str | _Label = "", **attributes: str | float | None) -> None:
        listed = "".join(
            f' {name.replace("_", "-")}="{value if isinstance(value, str) else round(value, 2)}"'
            for name, value in attributes.items()
            if value is not None
        )
        self._markup += [f"<{tag}{listed}>", content, f"</{tag}>"]


def drawn(chart: Chart, width: float, label: str) -> Markup:
    canvas = Canvas(width)
    return canvas.svg(chart.draw(canvas), label)


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", escape_controls(text)))


def _tip(text: str) -> str:
    return f"<title>{_escaped(text)}</title>" if text else ""


def _listed(points: list[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
