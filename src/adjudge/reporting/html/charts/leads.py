"""Every system against every other: which is shown to be ahead."""

from collections.abc import Sequence
from dataclasses import dataclass

from adjudge.reporting.blocks import Tone
from adjudge.reporting.html.charts.canvas import MARKS, MUTED, Canvas
from adjudge.reporting.html.charts.labels import width_of

_LABEL = 11.5
_WIDEST_CELL = 40
_WORDS: dict[Tone, str] = {
    "good": "is ahead of",
    "bad": "is behind",
    "unsure": "cannot be told from",
}


@dataclass(frozen=True)
class LeadMatrix:
    """`beats` has, for each of `names`, those that it is ahead of."""

    names: Sequence[str]
    beats: Sequence[Sequence[str]]

    def draw(self, canvas: Canvas) -> float:
        size = len(self.names)
        number = width_of(str(size), _LABEL) + 10
        most = max(0.33 * canvas.width, canvas.width - number - 18 * size)
        room = min(most, max(width_of(name, _LABEL) for name in self.names))
        left, top = room + number + 4, 22
        width = min(_WIDEST_CELL, (canvas.width - left) / size)
        height = max(15, min(24, width))
        every = 1 if width >= number - 9 else 5
        for place, name in enumerate(self.names):
            y = top + (place + 0.5) * height
            canvas.text(0, y, name, size=_LABEL, room=room)
            canvas.text(left - 5, y, str(place + 1), MUTED, "end", size=_LABEL)
            if (place + 1) % every == 0:
                x = min(left + (place + 0.5) * width, canvas.width - number / 2 + 5)
                canvas.text(x, 10, str(place + 1), MUTED, "middle", size=_LABEL)
            for column in range(size):
                if column != place:
                    self._draw_cell(canvas, place, column, left + column * width, y, width, height)
        return top + size * height + 2

    def _draw_cell(
        self, canvas: Canvas, row: int, column: int, x: float, y: float, width: float, height: float
    ) -> None:
        tone: Tone = "unsure"
        if self.names[column] in self.beats[row]:
            tone = "good"
        elif self.names[row] in self.beats[column]:
            tone = "bad"
        colour, shape = MARKS[tone]
        tip = f"{self.names[row]} {_WORDS[tone]} {self.names[column]}"
        canvas.box((x, y - height / 2), (width - 1, height - 1), colour, 0.12)
        canvas.mark((x + (width - 1) / 2, y - 0.5), colour, shape, min(4, width / 4), tip)
