"""The `choice` grader."""

import re

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.items import Item
from adjudge.graders.grader import Grader
from adjudge.graders.outcomes import UNANSWERED
from adjudge.graders.reasoning import visible_text


class ChoiceGrader(Grader):
    name = "choice"

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        found = re.findall(r"\b[A-Z]\b", visible_text(attempt.response) or "")
        return Grade(float(found[-1] == item.target), answer=found[-1]) if found else UNANSWERED
