"""A confusion matrix, shaded by each cell's share of its row."""

from dataclasses import dataclass

from adjudge.reporting.html.charts.canvas import BLUE, MUTED, RED, Canvas
from adjudge.reporting.html.charts.labels import width_of

_LABEL = 11.5
_WIDEST_CELL = 64


@dataclass(frozen=True)
class ConfusionMatrix:
    """`counts` has a row for each target. `names` may end in one more column, for no class."""

    names: list[str]
    counts: list[list[int]]

    def draw(self, canvas: Canvas) -> float:
        labels = [f"{name}  {place}" for place, name in enumerate(self.names, 1)]
        room = min(0.3 * canvas.width, max(width_of(label, _LABEL) for label in labels))
        left, top = room + 8, 38
        width = min(_WIDEST_CELL, (canvas.width - left) / len(self.names))
        height = max(14, min(26, width))
        canvas.text(room, top - 11, "target", MUTED, "end", size=12, bold=True)
        centre = left + width * len(self.names) / 2
        canvas.text(centre, 8, "prediction", MUTED, "middle", size=12, bold=True)
        for column in range(len(self.names)):
            title = str(column + 1) if column < len(self.counts) else "none"
            size = min(_LABEL, _LABEL * (width - 1) / width_of(title, _LABEL))
            canvas.text(left + (column + 0.5) * width, top - 11, title, MUTED, "middle", size=size)
        for row in range(len(self.counts)):
            y = top + row * height
            canvas.text(room, y + height / 2, labels[row], anchor="end", size=_LABEL, room=room)
            for column in range(len(self.names)):
                self._draw_cell(canvas, row, column, (left + column * width, y), (width, height))
        return top + height * len(self.counts) + 4

    def _draw_cell(
        self,
        canvas: Canvas,
        row: int,
        column: int,
        at: tuple[float, float],
        size: tuple[float, float],
    ) -> None:
        number, (width, height) = self.counts[row][column], size
        if not number:
            canvas.box(at, (width - 1, height - 1), MUTED, 0.06)
            return
        # Pale enough at its darkest for the number to stay legible.
        opacity = 0.12 + 0.45 * number / sum(self.counts[row])
        tip = f"{self.names[row]} predicted as {self.names[column]}: {number:,}"
        canvas.box(at, (width - 1, height - 1), BLUE if row == column else RED, opacity, tip)
        text = f"{number:,}"
        if (fitting := min(_LABEL, _LABEL * (width - 3) / width_of(text, _LABEL))) >= 7:
            middle = at[0] + (width - 1) / 2, at[1] + (height - 1) / 2
            canvas.text(*middle, text, anchor="middle", size=fitting)
