"""The `number` grader."""

import re
from fractions import Fraction

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.items import Item
from adjudge.graders.grader import Grader
from adjudge.graders.outcomes import UNANSWERED
from adjudge.graders.reasoning import visible_text

_NUMBER = re.compile(r"-?\d{1,99}(?:\.\d{1,99})?")


class NumberGrader(Grader):
    name = "number"

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        found = _NUMBER.findall((visible_text(attempt.response) or "").replace(",", ""))
        if not found:
            return UNANSWERED
        value = Fraction(found[-1])
        return Grade(
            float(value == Fraction((item.target or "").replace(",", ""))), answer=str(value)
        )
