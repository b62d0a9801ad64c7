"""Rewrites numbers that are written in another language's way, with the words from Babel."""

import re
from fractions import Fraction
from functools import cache, partial

from adjudge.graders.extraction.languages import Language
from adjudge.graders.extraction.numerals import HAN_NUMBER, number_at, spelt
from adjudge.graders.extraction.spelling import standard_script

_Languages = tuple[Language, ...]

_DIGITS = r"\d{1,15}(?:[.,]\d{1,3}){0,4}"
_DIGIT_AND_WORD = re.compile(r"\d ?[^\W\d_]|[^\W\d_] \d")
_GROUPED_BY_DOTS = re.compile(r"(?<![\d.,])([1-9]\d{0,2})\.(\d{3})(?![.,]?\d)")
_TWO_UNITS = re.compile(r"(?<=\d) ?([^\d\s.,]{1,12})(?:,| and)? ?(\d{1,3}) ?([^\d\s.,]{1,20})")
_UNITS_OF_TIME = ("year", "month", "week", "day", "hour", "minute", "second")
# Babel abbreviates from 1,000 or 10,000 up.
_SMALL_SCALES = {"十": 10, "百": 100, "千": 1000, "십": 10, "백": 100}
_KILO = "(?![克米瓦卡帕])"


def with_plain_numbers(text: str, languages: _Languages, *, is_known: bool) -> str:
    """`is_known` says that the text is in one of `languages`, and not merely that it may be."""
    for language in languages:
        if re.search(language.parts_of, text):
            part = rf"(\d{{1,9}}|百|{HAN_NUMBER})"
            text = re.sub(
                rf"{part} ?{language.parts_of} ?({_DIGITS}|{HAN_NUMBER})", _fraction, text
            )
    codes = (language.code for language in languages)
    if is_known and _GROUPED_BY_DOTS.search(text) and all(map(has_decimal_comma, codes)):
        text = _GROUPED_BY_DOTS.sub(r"\1\2", text)
    if not _DIGIT_AND_WORD.search(text):
        return text
    for language in languages:
        text = _scales(language).rewrite(text)
        text = _TWO_UNITS.sub(partial(_in_two_units, language), text)
    return text


def _value(written: str) -> Fraction:
    found = number_at(written)
    return (found and found.quantity.value) or Fraction(0)


def _fraction(found: re.Match[str]) -> str:
    top = spelt(_value(found[2]))
    return f" {top}%" if found[1] == "百" else f" {top}/{spelt(_value(found[1]))}"


@cache
def has_decimal_comma(code: str) -> bool:
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(code) == ","


class _Scales:
    """A language's words for a thousand, a million and so on."""

    def __init__(self, language: Language) -> None:
        self._values, precedes = _scale_words(language)
        words = "|".join(map(re.escape, sorted(self._values, key=len, reverse=True)))
        words = words.replace("\u093c", "\u093c?")  # Hindi's dot below is often left out.
        word = rf"(?:{words})(?![^\W\d_])" if language.spaced else f"(?:{words}){_KILO}"
        self._token = re.compile(f"({_DIGITS})|{word}", re.IGNORECASE)
        rest = r"(?:\d{1,4}(?![\d.,]\d))?" if not language.spaced else ""
        scaled = rf"(?<![\d.,])(?: ?{_DIGITS}(?: ?{word}){{1,3}}){{1,6}}{rest}"
        self._number = re.compile(rf"\b{word} {_DIGITS}" if precedes else scaled, re.IGNORECASE)
        self._precedes = precedes

    def rewrite(self, text: str) -> str:
        return self._number.sub(self._in_digits, text)

    def _in_digits(self, found: re.Match[str]) -> str:
        tokens = list(self._token.finditer(found[0]))
        terms: list[tuple[Fraction, int]] = []
        digits = Fraction(0)
        for token in reversed(tokens) if self._precedes else tokens:
            if token[1]:
                digits = _value(token[1])
                continue
            word = token[0].lower()
            scale = next((v for w, v in self._values.items() if _same_word(w, word)), 1)
            while terms and terms[-1][1] < scale:  # As in 2천만, two thousand ten-thousands.
                digits += terms.pop()[0]
            terms.append((digits * scale, scale))
            digits = Fraction(0)
        space = " " if found[0].startswith(" ") else ""
        return space + spelt(sum((value for value, _ in terms), digits))


_scales = cache(_Scales)


def _same_word(one: str, other: str) -> bool:
    return one.replace("\u093c", "") == other.replace("\u093c", "")


def _scale_words(language: Language) -> tuple[dict[str, int], bool]:
    """Each word's value, and whether it stands before its number."""
    from babel import Locale

    values = {} if language.spaced else dict(_SMALL_SCALES)
    precedes = False
    for code in (language.code, "zh_Hant") if language.code == "zh" else (language.code,):
        formats = Locale.parse(code).compact_decimal_formats
        for length in ("short", "long"):
            for patterns in formats[length].values():
                for size, pattern in patterns.items():
                    form = standard_script(pattern.pattern).partition(";")[0].lower()
                    word = form.strip("0 '.")
                    # Short forms such as K and M mean too many other things.
                    is_clear = len(word) > 2 or length == "long" or not language.spaced
                    is_a_word = word and " " not in word and word not in "kmbgt"
                    if "0" in form and is_a_word and is_clear:
                        values[word] = int(size) // 10 ** (form.count("0") - 1)
                        precedes = form.endswith("0")
    values.pop("billion", None)  # Mostly English, where it is a thousand times less.
    return values, precedes


def _in_two_units(language: Language, found: re.Match[str]) -> str:
    units = _units_of_time(language)
    first = units.get(found[1].lower())
    second = next((word for word in units if found[3].lower().startswith(word)), None)
    return f" {first} {found[2]} {units[second]} " if first and second else found[0]


@cache
def _units_of_time(language: Language) -> dict[str, str]:
    from babel.units import format_unit

    return {
        standard_script(word).strip("0123456789 ").lower(): unit
        for unit in _UNITS_OF_TIME
        for count in (1, 3, 5, 30)
        for word in [format_unit(count, f"duration-{unit}", locale=language.code)]
    }
