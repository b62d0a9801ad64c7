"""Lets a grader of one target take any of an item's accepted answers."""

from collections.abc import Sequence

from msgspec import structs

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.items import Item
from adjudge.graders.grader import TransparentWrapper


class AnyAccepted(TransparentWrapper):
    """Grades against each accepted answer in turn, and keeps the best grade."""

    def answers(self, item: Item) -> Sequence[str]:
        # A reply that copies a whole worked solution or list is still exactly its target.
        if self.name == "exact" and item.target:
            return [*item.accepted, item.target]
        return item.accepted

    def fit(self, items: Sequence[Item]) -> None:
        super().fit([one for item in items for one in self._each(item)])

    def check(self, item: Item) -> None:
        for one in self._each(item):
            self.grader.check(one)

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        grades = []
        for one in self._each(item):
            grade = await self.grader.grade(one, attempt)
            if grade.score == 1:
                return grade
            grades.append(grade)
        # The answer that could not be compared may have been the right one.
        failed = next((grade for grade in grades if grade.status == "error"), None)
        return failed or max(grades, key=lambda grade: grade.score or 0.0)

    def _each(self, item: Item) -> list[Item]:
        if not item.accepted:
            return [item]
        return [structs.replace(item, target=one, accepted=()) for one in self.answers(item)]
