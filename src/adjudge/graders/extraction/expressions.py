"""Reads a mathematical expression as the answer, and leaves it as LaTeX."""

import re

from adjudge.graders.extraction.commitment import NoAnswer, Reader, markers, revises
from adjudge.graders.extraction.numbers import NumberReader
from adjudge.graders.extraction.numerals import Quantity, spelt
from adjudge.graders.extraction.prose import GIVING_UP, closing_sentences, first_sentence
from adjudge.graders.extraction.spelling import plain

_FLAGS = re.IGNORECASE | re.VERBOSE
_NUMBERS = NumberReader()
_LEAD = re.compile(
    r"""(?:[\s:=*_"`,]|-\ (?=[$*])|(?:therefore|thus|then|simply|just|exactly|indeed|either
        |actually|equal\ to)\b){0,20}""",
    _FLAGS,
)
_FORMULA = re.compile(
    r"""\$\$(.{1,600}?)\$\$|\\\[(.{1,600}?)\\\]|\\\((.{1,600}?)\\\)
    |(?<!\\)\$((?:\\\$|[^$\n]){1,600}?)(?<!\\)\$(?!\d)""",
    re.DOTALL | re.VERBOSE,
)
_LINK = re.compile(
    r"[*, ]{0,4}(?:(or)(?: maybe| possibly| perhaps)?|and|(?<=,) ?|(?<=, ))[* ]{0,3}"
)
# Where a formula without delimiters gives way to prose.
_PROSE = re.compile(
    r"""[,;]?\ \(?(?!(?:sqrt|sin|cos|tan|cot|sec|csc|log|exp|and|inf|infinity)\b)
        (?:[a-z]{3,}|as|in|is|so|if|to|by|of)\b(?![^{}]*\})|\*\*(?![\d(])|"|`|\ \(.*=""",
    re.VERBOSE,
)
_SYMBOLIC = re.compile(
    r"""\\[a-z{]|[√π∞±^<>≤≥∪]|\b(?:sqrt|pi)\b|\d[a-z]\b|\d!\S|\d_|\d\ ?[-+*/]\ ?[a-z(]
    |\A[(\[{].*,|\A\(.*\)\(|\A-?[a-z](?:\Z|\ ?[-+/*=(])
    |\d(?:,\ |,(?!\d{3}\b)|,?\ (?:and|or)\ )(?:[a-z]\ ?=\ ?)?-?\d""",
    _FLAGS,
)
_NAME = re.compile(r"\(?[A-Za-z]{1,20}\)?")
_NOT_A_NAME = re.compile(
    r"correct|right|wrong|incorrect|valid|unique|unknown|unclear|below|above|not|is|the|follows"
    r"|\w+ed",
    _FLAGS,
)
_PLACEHOLDER = re.compile(r"[\W_]*(?:(?:your |final |the )*answer(?: here)?[\W_]*)?", re.IGNORECASE)
_MOST_CHARACTERS = 2000


class ExpressionReader(Reader[str]):
    """`several` says that the question asks for more than one value, as in "find all roots"."""

    markers = markers(
        firm=r"^(?-i:A):|\banswers\ are\b",
        tentative=r"\bthe\ (?:\w+\ )?(?:solutions|roots)\ are\b",
    )

    def __init__(self, *, several: bool) -> None:
        self._several = several

    def joins_boxes(self, gap: str) -> bool:
        if super().joins_boxes(gap):
            return True
        return self._several and not revises(gap) and not re.search(r"(?i)answer|\n\n|so\b", gap)

    def stated(self, text: str) -> str | NoAnswer | None:
        lead = _LEAD.match(text)
        assert lead is not None
        text = text[lead.end() :]
        if (formula := _FORMULA.match(text)) and not _is_money(formula):
            return self._listed(text, formula)
        if text.startswith(("approximately", "about", "roughly")):
            return None  # A rounded restatement does not replace the exact answer.
        clause = first_sentence(text)
        bare = _PROSE.split(clause)[0].strip()
        if text.startswith("!", len(clause)) and re.search(r"[*·] ?\d+\Z|cdot ?\d+\Z", bare):
            bare += "!"
        if _SYMBOLIC.search(bare) and not re.match(r"[A-Za-z]{2,} [a-z$\\]", bare):
            return bare
        if (number := _NUMBERS.stated(plain(text))) is not None:
            return _as_latex(number)
        name = clause.strip("* ")
        return name if _NAME.fullmatch(name) and not _NOT_A_NAME.fullmatch(name) else None

    def boxed(self, contents: list[str]) -> str | NoAnswer | None:
        filled = [text[:_MOST_CHARACTERS] for text in contents if not _PLACEHOLDER.fullmatch(text)]
        return ", ".join(filled) or None

    def implied(self, text: str) -> str | NoAnswer | None:
        if len(whole := text.strip().rstrip(".")) < 200 and "\n" not in whole:
            is_formula = _FORMULA.fullmatch(whole) or not _PROSE.search(f" {whole}")
            if (is_formula or _NAME.fullmatch(whole)) and (answer := self.stated(whole)):
                return answer
        # A displayed formula may span lines, which would otherwise be taken for sentences.
        closing = _FORMULA.sub(lambda formula: formula[0].replace("\n", " "), text[-3000:])
        for sentence in closing_sentences(closing):
            if GIVING_UP.search(sentence):
                return NoAnswer.ABSENT
            formulas = [found for found in _FORMULA.finditer(sentence) if not _is_money(found)]
            if formulas and not sentence.endswith("?"):
                if not re.search(r"\b(?:is|are|equals) -?\d", sentence[formulas[-1].end() :]):
                    return self._concluded(sentence, formulas)
            elif verb := re.match(r".*(?:\b(?:is|are|equals)|=) ", sentence):
                answer = self.stated(sentence[verb.end() :])
                if isinstance(answer, str) and _SYMBOLIC.search(answer):
                    return answer
            if any(map(str.isdecimal, sentence)):
                break
        number = _NUMBERS.implied(plain(text[-3000:]))
        return None if number is None else _as_latex(number)

    def _concluded(self, sentence: str, formulas: list[re.Match[str]]) -> str | NoAnswer:
        first = len(formulas) - 1
        while first and _LINK.fullmatch(
            sentence, formulas[first - 1].end(), formulas[first].start()
        ):
            first -= 1
        return self._listed(sentence, formulas[first])

    def _listed(self, text: str, formula: re.Match[str]) -> str | NoAnswer:
        """`formula`, with those that "and", "or" or a comma joins to it."""
        parts = [_inside(formula)]
        while (link := _LINK.match(text, formula.end())) and (
            joined := _FORMULA.match(text, link.end())
        ):
            parts += (r" \text{ or } " if link[1] else ", ", _inside(joined))
            formula = joined
        return "".join(parts)


def _inside(formula: re.Match[str]) -> str:
    return formula[formula.lastindex or 0].strip()


def _is_money(formula: re.Match[str]) -> bool:
    """Whether the dollar signs are prices with prose between them."""
    return formula[4] is not None and bool(re.match(r"[\d.,]+ [a-z]{2,}[^\\]* \Z", formula[4]))


def _as_latex(number: Quantity | NoAnswer) -> str | NoAnswer:
    if isinstance(number, NoAnswer):
        return number
    if number.value is None:
        return number.text
    return spelt(number.value) + ("%" if number.percent else "")
