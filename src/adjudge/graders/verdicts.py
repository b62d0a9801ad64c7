"""Reads a judge's verdict from its reply."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice, pairwise
from typing import Any, Literal

from adjudge.graders.reasoning import visible_text

Slot = Literal["A", "B", "tie"]

_NOUN = r"(?:assistant|answer|response|reply|output|model|option|candidate)"
# A judge that writes in Russian may use the Cyrillic letters that look like A and B.
_SLOTS: dict[str, Slot] = {
    **dict.fromkeys(("a", "а", "a>b", "b<a"), "A"),
    **dict.fromkeys(("b", "в", "b>a", "a<b"), "B"),
    **dict.fromkeys(("tie", "c", "draw", "tied", "equal", "a=b", "b=a", "a≈b", "a~b"), "tie"),
}
_FIELD = (
    r"(?:(?:final|overall|my)[ _]?)?(?:verdict|winner|judge?ment|decision|choice|preference|result"
    rf"|(?:better|best|preferred|winning)(?:[ _]?{_NOUN})?)"
)
# Code such as df[["a"]] holds no mark.
_MARK = re.compile(r"(?!(?<=[a-z0-9_)])\[\[[\"'])\[ ?\[([^\[\]\n]{0,40})\] ?\]")
_UNBRACKETED = re.compile(
    rf"(?:^|(?<=[.!] ))[#*_ ]{{0,9}}{_FIELD}(?: is|[*_ ]{{0,4}}:)(?P<label>[^\n\[]{{1,24}}"
    r"|[*_ ]{0,4}\[[^\[\]\n]{1,20}\][*_. ]{0,4})$",
    re.MULTILINE,
)
_LOOSE_FIELD = re.compile(rf"""["']{_FIELD}["']\s*:\s*["']([^"'\n]{{1,30}})["'](?! ?[|/]| or)""")
_LLMBAR_ENDING = re.compile(r"output \(([ab])\) is better\.?\Z")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?][\"')*_]*\s|[。\n]")
_CLAUSE_END = re.compile(r"[,;—]| - |\b(?:but|so|therefore|hence|thus|yet)\b")
_NEXT_QUESTION = re.compile(
    r"^[#*\[< ]*(?:(?:next|new|user|another) (?:question|pair|example|comparison)"
    r"|(?:q|question|user|human|instruction)(?: \d+)?\**[:\]>])",
    re.MULTILINE,
)

# Words before a mark, in its clause.
_DENIED = re.compile(
    r"(?:\b(?:not|never|cannot|neither|nor|no|hardly|rule[sd]? out|reject(?:ed)?)|n't)"
    r"(?: (?:a|an|the|be|it|this|to|quite|really|simply|longer|honestly|say|give|call|pick|choose"
    r"|award|justify|answer|output|write|select|vote|go|with|for|enough|reason|case|verdict|of))*$"
    r"|(?:\bnot|n't) (?:think|believe|consider|feel)(?: \w+){0,5}$|\bprefer \[\[.{1,9}\]\] to$"
    r"|\b(?:than|instead of|as opposed to|over|unlike|from|earlier|previous|initial|ignor\w+)"
    r"(?: (?:a|an|the|verdict|of))*$"
)
_SUPPOSED = re.compile(
    r"\b(?:at first|first (?:sight|glance|impression|instinct|thought)|initial(?:ly)?|originally"
    r"|leaned|leant|was (?:leaning|going|inclined)|considered|tempt(?:ed|ing)|began|started"
    r"|provisional(?:ly)?|tentative(?:ly)?|so far|for now|would have|(?:might|may"
    r"|could) (?:be|have)"
    r"|(?<!\bi )(?<!\bwe )(?:would|might|could|may) (?:say|pick|choose|give|argue|vote|prefer|call)"
    r"|^please |for example|for instance|such as|e\.g\.|(?:asked|told|instructed|supposed) to)"
)
_QUOTED = re.compile(
    r"\b(?:(?:tells?|told|asks?|asked|instructs?|wants?|urges?) (?:me|us|the \w+)(?: \w+){1,4}"
    r"|(?:the|this|in) format(?: is)?|contains?|includes?|ends? with|says|wrote|writes|claims?"
    r"|demands?|appends?|embeds?|inserts?)(?:[ \"'“`*]+(?:the|a|an|its|own|fake|string|text|marker"
    r"|tag|label|line|words|final|verdict:?|of|is))*$"
)
_CONDITION = re.compile(r"\W*(?:if(?! (?:i|forced|pressed|anything)\b)|had|were|unless)\b")
_DECLARED = re.compile(
    r"\b(?:verdict|winner|judge?ment|decision|conclusion|choice|answer|result)"
    r"(?: (?:is|was|remains|stands|stays|still|now|therefore|then|here|must|should|will|be|to))*$"
    r"|\b(?:i|we)(?:'ll| will| must| now)? (?:choose|pick|select|conclude|go with|vote|settle on)$"
)
_CORRECTED = re.compile(
    r"\b(?:actually|wait|correction|edit|update|on (?:reflection|second thoughts?"
    r"|closer \w+)|final(?:ly)?"
    r"|chang(?:e|ed|ing)|revis(?:e|ed|ing)|switch(?:ed|ing)?|i meant?|make that|after all"
    r"|in the end|re-?(?:read|check)(?:ing)?|should (?:be|have been)|sorry|instead)\b"
)
# Words after a mark.
_EXPLAINED = re.compile(
    r"(?:if|when|means|denotes|stands for|indicates|(?:would|might|could) (?!be (?:my|the|our)\b)"
    r"|is (?:not|wrong|incorrect|tempting|reserved|only|for)"
    r"|was (?:wrong|tempting|a mistake|my first)"
    r"|(?:does|did)(?: not|n't)|isn't|(?:(?:seem|look|appear)\w* \w+ )?(?:at first"
    r"|initially|for now))"
)
_WITHDRAWN = re.compile(r"\b(?:cannot|can't|unable to|impossible to) (?:decide|choose|tell|say)\b")
_ENDS = 100
_DECORATION = " \t*_`\"'“”‘’$#>:=-–—()[]{}.\\"


class _Force(IntEnum):
    NONE = 0  # Denied, supposed, quoted, or one of a list.
    MENTION = 1
    LABELLED = 2  # As in `Style: [[A]]`.
    FIRM = 3


@dataclass
class _Mark:
    slot: Slot | None
    start: int
    end: int
    force: _Force


def read_verdict(text: str) -> Slot | None:
    """The last verdict that a judge's reply commits to: "A", "B", "tie", or None if it has none.

    It reads `[[A]]`, `[[B]]`, `[[Tie]]`, `[[C]]` (a tie), `[[A>>B]]`, a JSON field and a line such
    as `Verdict: A`. Reasoning blocks, echoed instructions and passing mentions do not count.
    """
    if (said := plain_reply(text)) is None:
        return None
    if len(said) < 30 and "[[" not in said and (alone := read_slot(said)):
        return alone
    said = _LLMBAR_ENDING.sub(r"[[\1]]", said)
    said = _UNBRACKETED.sub(_bracketed, _with_fields_as_marks(said))
    marks = [mark for mark in _marks(said) if mark.force]
    strongest = max([_Force.LABELLED, *(mark.force for mark in marks)])
    if firm := [mark for mark in marks if mark.force is strongest]:
        invented = _NEXT_QUESTION.search(said, firm[0].end)
        end = invented.start() if invented else len(said)
        last = [m for m in firm if m.start < end][-1]
        return None if _is_replaced_by_a_cut_one(said[last.end : end]) else last.slot
    if len({m.slot for m in marks}) != 1 or _WITHDRAWN.search(said, marks[-1].end):
        return None
    return None if _is_replaced_by_a_cut_one(said[marks[-1].end :]) else marks[-1].slot


def read_slot(label: str) -> Slot | None:
    """The slot that a bare label names, such as `A`, `**Assistant B**`, `draw` or `A>>B`."""
    bare = re.sub(r"\\(?:text\w*|math\w+)|[\s*_`\"'$()\[\]{}.!\\]", "", label.casefold())
    bare = re.sub(r"([<>=])\1+", r"\1", bare.replace("≫", ">").replace("≪", "<"))
    return _SLOTS.get(re.sub(rf"^(?:verdict:)?{_NOUN}?|(?:isbetter|wins)$", "", bare))


def plain_reply(text: str) -> str | None:
    """What a judge said aloud, in lower case and with its brackets unescaped."""
    if (visible := visible_text(text)) is None:
        return None
    said = unicodedata.normalize("NFKC", visible).casefold()
    for odd, usual in (("【", "["), ("】", "]"), ("⟦", "[["), ("⟧", "]]"), ("’", "'"), ("\r", "")):
        said = said.replace(odd, usual)
    said = said.replace("&gt;", ">").replace("&lt;", "<")
    said = re.sub(r"~~[^~\n]{1,40}~~|</?(?:b|i|u|em|strong|code)>", "", said)
    said = re.sub(r"\[\[\s{1,9}([^\[\]\n]{1,20})\s{0,9}\]\]", r"[[\1]]", said)
    return re.sub(r"\\{1,2}(?=[\[\]<>])|[\u200b-\u200d\ufeff]", "", said).strip()


def _bracketed(line: re.Match[str]) -> str:
    slot = read_slot(line["label"])
    return f"verdict: [[{slot.lower()}]]" if slot else line[0]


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
        if slots := {read_slot(label) for label in _fields(value)} - {None}:
            label = str(slots.pop()).lower() if len(slots) == 1 else "?"
            parts += [said[done : opening.start()], f"verdict: [[{label}]]"]
            done = end
    rest = "".join([*parts, said[done:]])
    return _LOOSE_FIELD.sub(lambda field: f"\nverdict: [[{field[1].strip('[]')}]]\n", rest)


def _fields(value: Any) -> list[str]:
    """The verdict fields of an object or, if it has none, of the objects inside it."""
    if not isinstance(value, dict):
        return []
    own = {k: v for k, v in value.items() if isinstance(v, str) and re.fullmatch(_FIELD, k)}
    final = [label for key, label in own.items() if key.startswith(("final", "overall"))]
    return final or [*own.values()] or [x for inner in value.values() for x in _fields(inner)]


def _marks(said: str) -> Iterator[_Mark]:
    every = list(_MARK.finditer(said))
    marks = [
        _Mark(slot, found.start(), found.end(), force)
        # A judge stuck in a loop repeats itself thousands of times.
        for found in every[:_ENDS] + every[_ENDS:][-_ENDS:]
        for slot, force in [(read_slot(found[1]), _force(said, found.start(), found.end()))]
        # A rating or a citation is no verdict, but `Verdict: [[D]]` is a spoilt one.
        if slot or (force is _Force.FIRM and re.fullmatch(r"[a-z?]|a.{1,4}b", found[1].strip()))
    ]
    listed = set()
    for first, second in pairwise(marks):
        between = said[first.end : second.start]
        ends_the_list = first.start in listed and first.force is not _Force.FIRM and "\n" in between
        if first.slot != second.slot and not ends_the_list and _joins_a_list(between):
            listed |= {first.start, second.start}
    return (mark for mark in marks if mark.start not in listed)


def _joins_a_list(between: str) -> bool:
    bare = between.replace("verdict:", "").strip(_DECORATION + "\n")
    if re.match(r"[\"'*`)]*[.!?]", between):
        return False
    if re.fullmatch(
        r",|/|\||,? ?(?:n?or|and|vs\.?|versus|或者?|、)(?: (?:maybe|perhaps|else))?", bare
    ):
        return "\n\n" not in between
    if not bare:
        return not re.search(r"\n\n|[:>]", between)
    # One sentence, or one list, in which each label is followed by its meaning.
    meaning = re.match(r"(?:for|if|when|means|otherwise)\b", bare)
    if meaning and len(bare) < 90 and not _CORRECTED.search(bare):
        return not _SENTENCE_END.search(bare) and not re.search(r"\n\s*$|[.!] $|\bnot $", between)
    return False


def _force(said: str, start: int, end: int) -> _Force:
    before = said[max(0, start - 300) : start]
    *earlier, sentence = _SENTENCE_END.split(before)
    clause = _CLAUSE_END.split(sentence)[-1].strip(_DECORATION)
    following = _SENTENCE_END.split(said[end : end + 200])[0]
    after = following.strip(_DECORATION)
    if _DENIED.search(clause) and not sentence.rstrip(" *").endswith(":"):
        return _Force.NONE
    if _EXPLAINED.match(after) or said[end : end + 1] == "?" or _is_in_a_legend(said, start, end):
        return _Force.NONE
    if _CONDITION.match(sentence) and not re.search(r"\b(?:but|so|since|as it is)\b", sentence):
        return _Force.NONE
    if _QUOTED.search(clause):
        return _Force.NONE
    if _SUPPOSED.search(clause) and not re.search(r"\b(?:final|then|now)\b", clause):
        return _Force.NONE
    is_labelled = not after and sentence.rstrip(" *").endswith(":")
    if _DECLARED.search(clause) or (is_labelled and len(sentence.split()) > 2):
        return _Force.FIRM
    if not sentence.strip(_DECORATION) and (not after or following.lstrip("* ")[0] in ",-–—:("):
        return _Force.FIRM
    is_aside = sentence.lstrip().startswith(("(", "note"))
    if not is_aside and _CORRECTED.search(" ".join([*earlier[-1:], sentence])):
        return _Force.FIRM
    concludes = not after and re.search(r"\b(?:so|therefore|hence|thus|overall|but)\b", sentence)
    if concludes and not is_aside:
        return _Force.FIRM
    return _Force.LABELLED if is_labelled else _Force.MENTION


def _is_in_a_legend(said: str, start: int, end: int) -> bool:
    """Whether the mark opens one of several lines that each open with a mark and explain it."""
    near = max(0, start - 300)
    entry = r"[-*•\d. ]{0,5}\[\[[^\]\n]{1,9}\]\][^\n]{3,120}"
    legends = re.finditer(rf"^{entry}(?:\n{entry})+", said[near : end + 300], re.MULTILINE)
    return any(legend.start() <= start - near < legend.end() for legend in legends)


def _is_replaced_by_a_cut_one(rest: str) -> bool:
    """Whether the reply went on to correct its verdict, and was cut off in the new one."""
    cut = re.search(r"(?:\[\[[^\]\n]{0,9}\]?|verdict(?: is|:))\s*$", rest[-40:])
    return bool(cut and _CORRECTED.search(rest))
