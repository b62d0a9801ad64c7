"""Puts a reply's labels and number words into English, so that one set of rules reads all."""

import re
from collections.abc import Callable
from functools import cache

from adjudge.graders.extraction.foreign_numbers import with_plain_numbers
from adjudge.graders.extraction.languages import LANGUAGES, NEVER, Language
from adjudge.graders.extraction.spelling import BOX_OPEN, standard_script

_Replacement = str | Callable[[re.Match[str]], str]
_Rule = tuple[re.Pattern[str], _Replacement]

_LATIN = tuple(language for language in LANGUAGES if not language.script)
# A lone Greek letter is mathematics.
_OTHER_SCRIPT = re.compile("[ά-ώ\u0400-\u0e7f\u3040-\u9fff\uac00-\ud7af](?:(?<![ά-ώ])|[ά-ώ]{3})")
_WORD = re.compile(r"[^\W\d_]+")
_FOREIGN_WORD = re.compile(r"\b(?![Aa]nswer|[Ff]inal\b|text|frac|sqrt)[^\W\d_]{3}")
_ENGLISH = ("the ", "The ", " and ", " she ", "She ", "He ", " are ", " each ", "There")
_LABELS = {one.code: frozenset(re.split("[| ]", one.answer)) for one in _LATIN}
_ANY_LABEL = frozenset[str]().union(*_LABELS.values())
_COMMON = {one.code: frozenset(one.common.split()) for one in _LATIN}
_HEADINGS = {
    one.code: frozenset(f"{one.option}|{one.note}|{one.question}".split("|")) for one in _LATIN
}
_ENGLISH_VERDICT = re.compile(
    r"\bthe |\A\W{0,9}(?:(?:final )?verdict\W{0,9})?(?:[abc]|tie)?\W{0,9}\Z"
)
_LETTER = r"(?-i:[A-Z])(?![A-Za-zÀ-ɏ\d'])"
_VALUE = rf"[*$(\[]{{0,3}}(?:-?\d|{_LETTER})"


def in_english(text: str, *, labels_only: bool = False) -> str:
    """`text`, in standard script, with the words that decide its answer in English."""
    is_latin = text.isascii() or not _OTHER_SCRIPT.search(text)
    is_english = is_latin and (
        any(map(text.__contains__, _ENGLISH)) or not _FOREIGN_WORD.search(text)
    )
    languages = _of_the_last_label(text) if is_english else _languages_of(text, is_latin)
    for language in languages:
        for pattern, replacement in _label_rules(language):
            text = pattern.sub(replacement, text)
        for pattern, replacement in () if labels_only else _wording_rules(language):
            text = pattern.sub(replacement, text)
    if labels_only or (is_english and not languages):
        return text
    if languages:
        return with_plain_numbers(text, languages, is_known=True)
    # "Answer: 2,5 Millionen" does not tell its language.
    head, label, last = text.rpartition(":")
    if len(last) >= 60:
        return text
    return head + label + with_plain_numbers(last, _LATIN, is_known=False)


def verdict_in_english(said: str) -> str:
    """A judge's reply, in lower case, with the words around its verdict in English."""
    lines = said.split("\n")
    places = [n for n, line in enumerate(lines) if len(line) < 60 or "[[" in line or '":' in line]
    for place in {*places[:20], *places[-40:], len(lines) - 1}:
        if not (lines[place].isascii() and _ENGLISH_VERDICT.search(lines[place])):
            lines[place] = _verdict_line(lines[place])
    return "\n".join(lines)


def _verdict_line(line: str) -> str:
    for pattern, replacement in _verdict_rules():
        line = pattern.sub(replacement, line)
    return line


def _of_the_last_label(text: str) -> tuple[Language, ...]:
    """English reasoning may still end in the label that the prompt asked for."""
    ending = text[-80:]
    if "nswer" in ending or BOX_OPEN in ending:
        return ()
    words = _ANY_LABEL.intersection(_WORD.findall(ending.lower()))
    return tuple(one for one in _LATIN if _LABELS[one.code] & words) if words else ()


def _languages_of(text: str, is_latin: bool) -> tuple[Language, ...]:
    words = set(_WORD.findall(text[-3000:].lower()))
    signs = [_signs_of(language, words) for language in _LATIN]
    most = max(2, *signs)
    found = [
        language
        for language, count in zip(_LATIN, signs, strict=True)
        if count == most or _LABELS[language.code] & words
    ]
    if not is_latin:
        found += [one for one in LANGUAGES if one.script and re.search(one.script, text)]
    return tuple(found)


def _signs_of(language: Language, words: set[str]) -> int:
    signs = len(_COMMON[language.code] & words) + 3 * len(_LABELS[language.code] & words)
    # Words such as "option" are also English, so they only add to other signs.
    return signs and signs + len(_HEADINGS[language.code] & words)


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(standard_script(pattern), re.IGNORECASE | re.MULTILINE)


def _whole(words: str, language: Language) -> str:
    return rf"(?<![^\W\d_])(?:{words})(?![^\W\d_])" if language.spaced else f"(?:{words})"


@cache
def _label_rules(language: Language) -> list[_Rule]:
    wording = language.answer, language.is_, language.option, language.correct, language.wrong
    answer, is_, option, correct, wrong = (_whole(words, language) for words in wording)
    heading = r"^[#*_ ]{0,9}(?:\[(?:%s)\]:?|(?:%s)(%s)[*_]{0,2} ?:)"
    label = (
        rf"\[?(?:(?P<wrong>{wrong} ?{answer}|{answer} {wrong}(?= ?(?::|{is_})))"
        rf"|(?P<correct>(?:{correct} ?){{1,2}}(?:{answer}|{option})"
        rf"|(?:{answer}|{option})(?: ?{correct}){{1,2}})|{answer})[*_]{{0,2}}"
        rf"(?:(?P<colon>\] ?:?| ?:| ?[—-] | ?$)| ?{is_}(?P<then> ?[:—])?"
        rf"|(?= ?[*$]{{0,3}}(?:-?\d|\ue000| ?\(?{_LETTER}(?(correct)|\W{{0,3}}$))))"
    )
    return [
        (_compiled(heading % (language.question, language.question, r" ?\d{0,3}")), r"Question\1:"),
        (_compiled(heading % (language.note, language.note, "")), "Explanation:"),
        (_compiled(label), _answer_label),
    ]


def _answer_label(found: re.Match[str]) -> str:
    if found["wrong"]:
        return " a wrong answer is "
    return " Answer: " if found["colon"] is not None or found["then"] else " the answer is "


@cache
def _wording_rules(language: Language) -> list[_Rule]:
    def whole(words: str) -> str:
        return _whole(words, language)

    option, is_ = whole(language.option), whole(language.is_)
    named = rf"(?<![A-Za-z])(?:{option} ?)?\(?({_LETTER})\)?\** ?(?:{option} ?)?(?:{is_} ?)?"
    # "Menos" and "moins" are also part of "at least".
    signed = r"(?<![\d)])(?<![\d)] )" if language.script else r"(?:^|(?<=is  |r:  |.. =))"
    rules = [
        (rf"{whole(language.mistake)}", " My mistake, "),
        (rf"{whole(language.should_be)} ?(?={_VALUE})", " it should be "),
        (rf"(?<=[\dA-Z][.!] ){whole(language.no)}(?=,)", " My mistake"),
        (rf"(?<=\d)(?: [^\W\d_]{{1,12}})? ?(?:{language.and_a_half})(?![a-z])", " and a half "),
        (rf"(?<=\d) ?{whole(language.squared)}", " squared "),
        (rf"(?<=\d) ?{whole(language.power)} ?(?=\d)", "^"),
        (rf"(answer(?: is|:) {{1,3}}[\d.,]{{1,20}}) ?{whole(language.to)} ?(?=\d)", r"\1 to "),
        (rf"{signed}{whole(language.minus)} ?(?=\d)", " -"),
        (rf"{whole(language.choose)} ?(?:{option} ?)?(?=[*(]{{0,3}}{_LETTER})", " I choose "),
        (rf"{named}{whole(language.wrong)}", r" option \1 is wrong "),
        (rf"{named}{whole(language.correct)}", r" option \1 is correct "),
        (rf"{option} ?\(?({_LETTER})\)?", r" option (\1)"),
        (rf"(?<![A-Za-z])({_LETTER}) ?{option}", r" option (\1) "),
        (r"(?<=Answer: ) ?(?-i:A) +(?=option \()", ""),  # The Portuguese article.
        (r"(?<=answer is ) ?(?-i:A)(?= )", "(A)"),
        (rf"{whole(language.not_)} ?(?={_VALUE})", " not "),
        (rf"(?<![\d.,])(-?\d[\d.,]{{0,30}}|{_LETTER}) ?{whole(language.is_not)}", r" not \1 "),
    ]
    joined = rf"(?=(?: option )?{_VALUE})"
    for word, own in (("and", language.and_), ("or", language.or_)):
        rules.append((rf"(?<=[A-Z\d)]) ?{whole(own)} ?{joined}", f" {word} "))
        rules.append(
            (rf"(?<=[\w),]) ?{whole(_conjunction(language, word))} ?{joined}", f" {word} ")
        )
    return [(_compiled(pattern), replacement) for pattern, replacement in rules]


def _conjunction(language: Language, word: str) -> str:
    from babel.lists import format_list

    pair = format_list(["0", "1"], "or" if word == "or" else "standard", language.code)
    conjunction = pair.strip("01 、,")
    if not conjunction:
        return NEVER
    # Spanish "y" is also a variable.
    return f"(?<= )(?-i:{conjunction})(?= )" if language.spaced else conjunction


@cache
def _verdict_rules() -> list[_Rule]:
    def in_any(field: str) -> str:
        spaced = "|".join(getattr(one, field) for one in LANGUAGES if one.spaced)
        unspaced = "|".join(getattr(one, field) for one in LANGUAGES if not one.spaced)
        return rf"(?:(?<![^\W\d_])(?:{spaced})(?![^\W\d_])|(?=[^ -\u0dff])(?:{unspaced}))"

    verdict, correct, answer = in_any("verdict"), in_any("correct"), in_any("answer")
    mark = r"\[\[[^\[\]\n]{1,20}\]\]"
    rules: list[tuple[str, _Replacement]] = [
        (
            rf"(?:\[|(?<=[\"'])|{correct} ?)?{verdict}(?: {correct})?"
            rf"(?:(?=[*\"']{{0,2}} ?(?::|$))|\]:?| ?{in_any('is_')}(?= ?(?:\[\[|[abc]\W*$)))",
            _verdict_label,
        ),
        (rf"{in_any('tie')}(?=[ *]{{0,2}}(?:\]\]|[\"'<]|[.!*]{{0,3}}$))", "tie"),
        (rf"(?:{answer}|{in_any('assistant')}) ?(?=[abав]\W*(?:\]|$))", ""),
        (rf"{in_any('not_')} ?(?=\[\[)", ", not "),
        (rf"({mark}) ?{in_any('is_not')}", r", not \1. "),
        (rf"(?<=\]\]) ?{in_any('or_')} ?(?=\[\[)", " or "),
        (in_any("mistake"), " correction, "),
    ]
    return [(_compiled(pattern), replacement) for pattern, replacement in rules]


def _verdict_label(found: re.Match[str]) -> str:
    following = found.string[found.end() : found.end() + 4].lstrip("*\"' ")
    if not following or following[0] in ":\n":
        return "verdict"
    return "\nverdict: "
