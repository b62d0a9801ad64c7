"""The few shapes that a view is made of. Each holds plain text; renderers do all escaping."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "strong", "note", "good", "bad", "unsure"]


class Heading(Struct, frozen=True):
    text: str


class Line(Struct, frozen=True):
    """A sentence or a short paragraph. In a table, a cell with a tone."""

    text: str
    tone: Tone = "plain"


class Quote(Struct, frozen=True):
    """Text from a user or a model, shown with its line breaks."""

    label: str
    text: str


class Grid(Struct, frozen=True):
    """A table. `align` has `l` or `r` for each column; by default all but the first are `r`.

    One that `splits` goes on below where a terminal is too narrow, with its first column repeated.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | Line]]
    align: str = ""
    splits: bool = False

    def is_left(self, column: int) -> bool:
        return self.align[column] == "l" if self.align else column == 0


Block = Heading | Line | Quote | Grid
