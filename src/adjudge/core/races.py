"""How a race between systems went."""

from msgspec import Struct


class Elimination(Struct, frozen=True):
    """`system` was shown to be behind `by` on the first `items` that were drawn."""

    system: str
    items: int
    by: str


class RaceOutcome(Struct, frozen=True):
    """`running` are the systems that were never dropped, and `items` is how far they got.

    `best` is None until the race is decided. If others are still running beside it, it has only
    been shown to be within `margin` of the best.
    """

    best: str | None
    margin: float
    items: int
    running: list[str]
    dropped: list[Elimination]

    @property
    def entrants(self) -> int:
        return len(self.running) + len(self.dropped)

    @property
    def is_plain_comparison(self) -> bool:
        """Between two systems and with no margin, it asks only which is better."""
        return self.entrants == 2 and not self.margin
