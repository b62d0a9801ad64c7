"""One lane a row, running from zero to where that row ended."""

from dataclasses import dataclass

from adjudge.reporting.blocks import Tone
from adjudge.reporting.html.charts.axes import ChartAxis, draw_x_axis
from adjudge.reporting.html.charts.canvas import MARKS, MUTED, Canvas
from adjudge.reporting.html.charts.labels import width_of

_TEXT_LINE, _TRACK, _GAP = 17, 12, 11


@dataclass(frozen=True)
class Lane:
    """`text` says how it ended."""

    label: str
    end: float
    text: str
    tone: Tone


@dataclass(frozen=True)
class Lanes:
    """The words stand above each lane, where long names have the whole width."""

    lanes: list[Lane]
    axis: ChartAxis

    def draw(self, canvas: Canvas) -> float:
        width = canvas.width
        right, y = width - 8, 10.0
        is_roomy = all(width_of(f"{lane.label}{lane.text}") + 24 <= width for lane in self.lanes)
        for lane in self.lanes:
            colour, shape = MARKS[lane.tone]
            canvas.text(0, y, lane.label, bold=lane.tone == "good", room=width)
            if is_roomy:
                canvas.text(right, y, lane.text, colour, "end")
            else:
                y += _TEXT_LINE
                canvas.text(0, y, lane.text, colour, size=12, room=width)
            y += _TEXT_LINE
            end = self.axis.place(lane.end, 0, right)
            canvas.box((0, y - _TRACK / 2), (right, _TRACK), MUTED, 0.07)
            canvas.box((0, y - _TRACK / 2), (end, _TRACK), colour, 0.35)
            canvas.mark((max(end, 6), y), colour, shape, 5)
            y += _TRACK + _GAP
        bottom = y - _GAP
        draw_x_axis(canvas, self.axis, 0, right, (bottom - 4, bottom))
        canvas.text(right / 2, bottom + 30, self.axis.title, MUTED, "middle", size=12)
        return bottom + 40
