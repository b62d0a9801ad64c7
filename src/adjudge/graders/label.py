"""The `label` grader: the class that a reply names, out of those among the suite's targets."""

import re
from collections.abc import Sequence

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.errors import InputError
from adjudge.core.hashing import digest
from adjudge.core.items import Item
from adjudge.files.cells import as_label
from adjudge.graders.extraction.commitment import read_answer
from adjudge.graders.extraction.json_values import json_in
from adjudge.graders.extraction.labels import HEADINGS, LabelReader, class_key
from adjudge.graders.extraction.opening import open_reply
from adjudge.graders.extraction.reader import NoAnswer, Reading
from adjudge.graders.grader import Grader
from adjudge.graders.no_answer import as_read, target_of, unanswered

_HEADING = re.compile(rf"(?:predicted|final)?[_ ]?(?:answer|{HEADINGS})", re.IGNORECASE)


class LabelGrader(Grader):
    name = "label"
    axes = ()
    takes_reader = True
    never_waits = True

    def __init__(self) -> None:
        self._reader = LabelReader(())

    def fit(self, items: Sequence[Item]) -> None:
        first: dict[str, tuple[str, str]] = {}
        for item in items:
            if name := (item.target or "").strip():
                spelt, where = first.setdefault(class_key(name), (name, item.id))
                if spelt != name:
                    raise InputError(
                        f"the class {name!r} of item {item.id} is spelt {spelt!r} in item {where}; "
                        "spell each class in one way"
                    )
        classes = sorted(name for name, _ in first.values())
        self._reader = LabelReader(classes)
        # A new class can change how a stored reply is read.
        self.version = digest(LabelGrader.version, classes)

    def check(self, item: Item) -> None:
        target_of(item, self.name)

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        found, guess = self._read(attempt.response, item.input)
        if found is NoAnswer.ABSENT and guess is None:
            return Grade(0.0, "no_answer", note="the reply names none of the suite's classes")
        if isinstance(found, NoAnswer):
            return unanswered(found, guess)
        is_right = found == target_of(item, self.name).strip()
        return as_read(Grade(float(is_right), answer=found), guess)

    def _read(self, response: str, question: str) -> Reading[str]:
        if bare := self._reader.alone(open_reply(response) or ""):
            return Reading(bare)
        decoded = json_in(response)
        if not isinstance(decoded, NoAnswer) and isinstance(decoded.value, dict) and decoded.value:
            return Reading(self._in_fields(decoded.value))
        return read_answer(response, question, self._reader)

    def _in_fields(self, fields: dict[str, object]) -> str | NoAnswer:
        """A field such as `label` decides. Without one, any field whose value is a class does."""
        headed = [value for key, value in fields.items() if _HEADING.fullmatch(key)]
        labels = {self._reader.alone(as_label(value) or "") for value in headed or fields.values()}
        named = list(filter(None, labels))
        if len(named) > 1:
            return NoAnswer.HEDGED
        return named[0] if named else NoAnswer.ABSENT
