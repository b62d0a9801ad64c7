"""The `number` grader for MGSM, which reads a number as the item's language writes it."""

import re

from msgspec import structs

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.items import Item
from adjudge.graders.extraction.foreign_numbers import has_decimal_comma
from adjudge.graders.extraction.spelling import standard_script
from adjudge.graders.number import NumberGrader

# "Answer:", in the languages whose word for it the number grader does not know.
_ANSWER = re.compile(r"(?:উত্তর|సమాధానం|జవాబు|คำตอบ|คําตอบ|\b[Jj]ibu)\**(?: ?:| ?คือ| ni\b)")
_GROUPED_BY_DOTS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:(?:\.|\{\.\})\d{3})++(?!\d|\.\d)")
_SCALE_WORDS = {
    "thousand": re.compile(r"(?<=\d) (?:mil|mille|[Tt]ausend|тыс\w*)\b"),
    "million": re.compile(r"(?<=\d) (?:Millionen|Mio|mill[oó]n(?:es)?|миллион\w*|млн)\b"),
}
_MYRIADS = re.compile(r"(?<![\d.,])(\d{1,4})万(?=\d)(?:(\d)千)?(\d,\d{3}|\d{1,4})?(?![\d百])")


class MgsmGrader(NumberGrader):
    """The item's tag `language` is an ISO 639-1 code."""

    name = "mgsm"
    never_waits = True

    async def grade(self, item: Item, attempt: Attempt) -> Grade:
        response = _as_in_english(attempt.response, item.tags["language"])
        return await super().grade(item, structs.replace(attempt, response=response))


def _as_in_english(text: str, language: str) -> str:
    # Every answer is whole, so a comma before just three digits is left to group them.
    text = _MYRIADS.sub(_in_digits, standard_script(_ANSWER.sub(" Answer:", text)))
    if not has_decimal_comma(language):
        return text
    for english, words in _SCALE_WORDS.items():
        text = words.sub(f" {english}", text)
    return _GROUPED_BY_DOTS.sub(lambda number: re.sub(r"\D", "", number[0]), text)


def _in_digits(found: re.Match[str]) -> str:
    """5万7500 and 5万7千500 are 57500."""
    myriads, thousands, rest = (int(part.replace(",", "")) for part in found.groups("0"))
    return str(myriads * 10_000 + thousands * 1000 + rest)
