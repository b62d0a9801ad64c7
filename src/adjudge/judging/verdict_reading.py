"""Reads a judge's verdict from its reply."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from typing import Any, Literal

from adjudge.graders.extraction.opening import without_wrappers
from adjudge.graders.extraction.translation import verdict_in_english
from adjudge.judging.verdict_wording import (
    CORRECTED,
    DECORATION,
    NOUN,
    SENTENCE_END,
    Force,
    force_of,
    leads_to_a_verdict,
)

Slot = Literal["A", "B", "tie"]

# A judge that writes in Russian may use the Cyrillic letters that look like A and B.
_SLOTS: dict[str, Slot] = {
    **dict.fromkeys(("a", "а", "a>b", "b<a"), "A"),
    **dict.fromkeys(("b", "в", "б", "b>a", "a<b"), "B"),
    **dict.fromkeys(("tie", "c", "draw", "tied", "equal", "a=b", "b=a", "a≈b", "a~b"), "tie"),
}
_FIELD = (
    r"(?:(?:final|overall|my)[ _]?)?(?:verdict|winner|judge?ment|decision|choice|preference|result"
    rf"|(?:better|best|preferred|winning)(?:[ _]?{NOUN})?)"
)
# In JSON these count too, where there is no plainer field.
_VAGUE_FIELD = r"(?:final[ _]?)?(?:answer|label|outcome|conclusion|vote|selected|selection|chosen)"
# Code such as df[["a"]] holds no mark.
_MARK = re.compile(r"(?!(?<=[a-z0-9_)])\[\[[\"'])\[ ?\[([^\[\]\n]{0,40})\] ?\]")
_UNBRACKETED = re.compile(
    rf"(?:^|(?<=[.!] ))[#*_ ]{{0,9}}{_FIELD}(?: is|[*_ ]{{0,4}}:)(?P<label>[^\n\[]{{1,24}}"
    r"|[*_ ]{0,4}\[[^\[\]\n]{1,20}\][*_. ]{0,4})$",
    re.MULTILINE,
)
_UNDER_A_HEADING = re.compile(
    rf"^[#*_\d. ]{{0,9}}(?:{_FIELD}|final answer|conclusion)[*_: ]{{0,6}}\n"
    r"\s{0,9}(?:- )?(?P<label>[^\n\[]{1,30})$",
    re.MULTILINE,
)
_AS_AN_ANSWER = re.compile(
    r"(?m)^[#*_ ]{0,9}(?:final )?answer[*_ ]{0,4}:(?P<label>[^\n\[]{1,24})\Z"
)
_WRAPPED = re.compile(
    r"<(answer|result)>\s{0,9}([^<\n]{1,30}?)\s{0,9}</\1>|\\boxed\{((?:\\\w+\{)?[^{}\[\n]{1,30})\}\}?"
)
_LOOSE_FIELD = re.compile(rf"""["']{_FIELD}["']\s*:\s*["']([^"'\n]{{1,30}})["'](?! ?[|/]| or)""")
_LLMBAR_ENDING = re.compile(r"output \(([ab])\) is better\.?\Z")
_NEXT_QUESTION = re.compile(
    r"^[#*\[< ]*(?:(?:next|new|user|another) (?:question|pair|example|comparison)"
    r"|(?:q|question|user|human|instruction)(?: \d+)?\**[:\]>])",
    re.MULTILINE,
)

_ALTERNATIVE = re.compile(
    r"[,/|]|,? ?(?:n?or|and|others|vs\.?|versus|或者?|、)(?: (?:maybe|perhaps|else|equally))?"
)
_RETRACTED = re.compile(
    r"\bi (?:(?:withdraw|retract) (?:it|that|my verdict)|take (?:it|that) back)"
)
_WITHDRAWN = re.compile(r"\b(?:cannot|can't|unable to|impossible to) (?:decide|choose|tell|say)\b")
_ENDS = 100
_USUAL_SIGNS = str.maketrans(
    {"【": "[", "】": "]", "⟦": "[[", "⟧": "]]", "’": "'", "“": '"', "”": '"', "\r": ""}
)


@dataclass
class _Mark:
    slot: Slot | None
    start: int
    end: int
    force: Force


def read_verdict(text: str) -> Slot | None:
    """The last verdict that a judge's reply commits to: "A", "B", "tie", or None if it has none.

    It reads `[[A]]`, `[[B]]`, `[[Tie]]`, `[[C]]` (a tie), `[[A>>B]]`, a JSON field and a line such
    as `Verdict: A`. Reasoning blocks, echoed instructions and passing mentions do not count.

    Args:
        text: The judge's whole reply.
    """
    if (said := plain_reply(text)) is None:
        return None
    said = verdict_in_english(said)
    said = _UNDER_A_HEADING.sub(_bracketed, _WRAPPED.sub(_unwrapped, said))
    if "[[" not in said:
        said = _AS_AN_ANSWER.sub(_bracketed, said)
    if len(said) < 30 and "[[" not in said and (alone := read_slot(said)):
        return alone
    said = _LLMBAR_ENDING.sub(r"[[\1]]", said)
    said = _UNBRACKETED.sub(_bracketed, _with_fields_as_marks(said))
    marks = [mark for mark in _marks(said) if mark.force]
    strongest = max([Force.LABELLED, *(mark.force for mark in marks)])
    if firm := [mark for mark in marks if mark.force is strongest]:
        invented = _NEXT_QUESTION.search(said, firm[0].end)
        end = invented.start() if invented else len(said)
        last = [m for m in firm if m.start < end][-1]
        return None if _is_taken_back(said[last.end : end]) else last.slot
    if len({m.slot for m in marks}) != 1 or _WITHDRAWN.search(said, marks[-1].end):
        return None
    return None if _is_taken_back(said[marks[-1].end :]) else marks[-1].slot


def read_slot(label: str) -> Slot | None:
    """The slot that a bare label names, such as `A`, `**Assistant B**`, `draw` or `A>>B`."""
    label = label.replace("\\gg", ">").replace("\\ll", "<")
    bare = re.sub(r"\\(?:text\w*|math\w+)|[\s*_`\"'$()\[\]{}.!\\]", "", label.casefold())
    bare = re.sub(r"([<>=])\1+", r"\1", bare.replace("≫", ">").replace("≪", "<"))
    return _SLOTS.get(re.sub(rf"^(?:verdict:)?{NOUN}?|(?:isbetter|wins)$", "", bare))


def plain_reply(text: str) -> str | None:
    """What a judge said aloud, in lower case and with its brackets unescaped."""
    if (visible := without_wrappers(text)) is None:
        return None
    visible = re.sub(r"&(?:gt|lt|#\d{1,3});", lambda entity: html.unescape(entity[0]), visible)
    said = unicodedata.normalize("NFKC", visible).casefold().translate(_USUAL_SIGNS)
    said = re.sub(r"~~[^~\n]{1,40}~~|</?(?:b|i|u|em|strong|code)>", "", said)
    said = re.sub(r"\[\[\s{1,9}([^\[\]\n]{1,20})\s{0,9}\]\]", r"[[\1]]", said)
    return re.sub(r"\\{1,2}(?=[\[\]<>])|[\u200b-\u200d\ufeff]", "", said).strip()


def _bracketed(line: re.Match[str]) -> str:
    slot = read_slot(line["label"])
    return f"verdict: [[{slot.lower()}]]" if slot else line[0]


def _unwrapped(wrapped: re.Match[str]) -> str:
    """A verdict in a tag or a box as a mark, so that the words around it count as for any other."""
    content = wrapped[2] or wrapped[3]
    if (slot := read_slot(content)) is None:
        return content
    before = wrapped.string[max(0, wrapped.start() - 40) : wrapped.start()]
    is_last = not wrapped.string[wrapped.end() : wrapped.end() + 20].strip("$\\)]. \n")
    is_in_a_list = re.search(r"(?:\bor|\bif|\bnot|[,/])[ $]*\Z", before)
    if is_last and not is_in_a_list and "[[" not in wrapped.string:
        return f"\nverdict: [[{slot.lower()}]]"
    # Elsewhere a box is mostly quoted from the answers that are judged.
    is_a_mark = wrapped[1] or re.search(rf"{_FIELD}(?: is)?\W{{0,6}}\Z", before)
    return f"[[{slot.lower()}]]" if is_a_mark else content


def _with_fields_as_marks(said: str) -> str:
    """Each JSON object that has a verdict field, replaced by that verdict."""
    decode, parts, done = json.JSONDecoder(strict=False).raw_decode, [], 0
    for opening in islice(re.finditer(r'\{\s*"', said), 200):
        if opening.start() < done:
            continue
        try:
            value, end = decode(said, opening.start())
        except (ValueError, RecursionError):
            continue
        before, after = said[: opening.start()], said[end:]
        stands_alone = not before.rpartition("\n")[2].strip() and "[[" not in before + after
        if label := _label_of(value, stands_alone):
            parts += [said[done : opening.start()], f"verdict: [[{label}]]"]
            done = end
    rest = "".join([*parts, said[done:]])
    return _LOOSE_FIELD.sub(lambda field: f"\nverdict: [[{field[1].strip('[]')}]]\n", rest)


def _label_of(value: dict[str, Any], stands_alone: bool) -> str | None:
    """An object's verdict, or `?` if it is spoilt. One within prose may be a quotation."""
    for names in (_FIELD, _VAGUE_FIELD) if stands_alone else (_FIELD,):
        if slots := {read_slot(label) for label in _fields(value, names)} - {None}:
            return str(slots.pop()).lower() if len(slots) == 1 else "?"
    # Beside a verdict of null or "unclear", a mark among the reasons is no verdict.
    stated = value.get("verdict", value.get("winner", {}))
    is_spoilt = stated is None or (isinstance(stated, str) and "[[" not in stated)
    return "?" if stands_alone and is_spoilt else None


def _fields(value: Any, names: str) -> list[str]:
    """The verdict fields of an object or, if it has none, of the objects inside it."""
    if not isinstance(value, dict):
        return []
    own = {k: v for k, v in value.items() if isinstance(v, str) and re.fullmatch(names, k)}
    final = [label for key, label in own.items() if key.startswith(("final", "overall"))]
    return final or [*own.values()] or [x for one in value.values() for x in _fields(one, names)]


def _marks(said: str) -> Iterator[_Mark]:
    every = list(_MARK.finditer(said))
    marks = [
        _Mark(slot, found.start(), found.end(), force)
        # A judge stuck in a loop repeats itself thousands of times.
        for found in every[:_ENDS] + every[_ENDS:][-_ENDS:]
        for slot, force in [(read_slot(found[1]), force_of(said, found.start(), found.end()))]
        # A rating or a citation is no verdict, but `Verdict: [[D]]` is a spoilt one.
        if slot or (force is Force.FIRM and re.fullmatch(r"[a-z?]|a.{1,4}b", found[1].strip()))
    ]
    listed = _in_parallel(said, marks)
    for first, second in pairwise(marks):
        between = said[first.end : second.start]
        ends_the_list = first.start in listed and first.force is not Force.FIRM and "\n" in between
        if first.slot != second.slot and not ends_the_list and _joins_a_list(between):
            listed |= {first.start, second.start}
    return (mark for mark in marks if mark.start not in listed)


def _in_parallel(said: str, marks: list[_Mark]) -> set[int]:
    """The starts of marks that name all three verdicts in entries of one shape, as a key does."""

    def shape(neighbours: tuple[_Mark, _Mark]) -> str:
        between = said[neighbours[0].end : neighbours[1].start]
        if len(between) > 80 or leads_to_a_verdict(between):
            return ""
        return re.sub(r"[^\n:;=(]", "", between) if re.search(r"[:;=(]|\n\d", between) else ""

    listed: set[int] = set()
    for signs, run in groupby(pairwise(marks), shape):
        entries = {mark.start: mark.slot for neighbours in run for mark in neighbours}
        if signs and len({*entries.values()}) == 3:
            listed |= entries.keys()
    return listed


def _joins_a_list(between: str) -> bool:
    bare = between.replace("verdict:", "").strip(DECORATION + "\n")
    if re.match(r"[\"'*`)]*[.!?]", between):
        return False
    if _ALTERNATIVE.fullmatch(bare):
        return "\n\n" not in between
    if not bare:
        return not re.search(r"\n\n|[:>]", between)
    # One sentence, or one list, in which each label is followed by its meaning.
    meaning = re.match(r"(?:for|if|when|means|otherwise)\b", bare)
    if meaning and len(bare) < 90 and not CORRECTED.search(bare):
        return not SENTENCE_END.search(bare) and not re.search(r"\n\s*$|[.!] $|\bnot $", between)
    return False


def _is_taken_back(rest: str) -> bool:
    """Whether the reply went on to retract its verdict, or was cut off in correcting it."""
    cut = re.search(r"(?:\[\[[^\]\n]{0,9}\]?|verdict(?: is|:))\s*$", rest[-40:])
    return bool(_RETRACTED.search(rest) or (cut and CORRECTED.search(rest)))
