"""Leaves answers that have no answer key for a judge."""

from collections.abc import Sequence

from adjudge.core.attempts import OPEN, Attempt, Grade
from adjudge.core.items import Item
from adjudge.graders.grader import Grader, TransparentWrapper


class OpenEnded(Grader):
    """Gives no item a score."""

    name = "none"
    axes = ()

    def leaves_open(self, item: Item) -> bool:
        return True

    def code(self) -> list[object]:
        return []

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        return Grade(None, category=OPEN)


class PartlyOpenEnded(TransparentWrapper):
    """Items with a target or with tests go to `grader`. The others get no score."""

    def __init__(self, grader: Grader) -> None:
        super().__init__(grader)
        self.name = f"{grader.name}+open"

    def leaves_open(self, item: Item) -> bool:
        return item.target is None and "tests" not in item.extra

    def fit(self, items: Sequence[Item]) -> None:
        super().fit([item for item in items if not self.leaves_open(item)])

    def check(self, item: Item) -> None:
        if not self.leaves_open(item):
            self.grader.check(item)
