"""Measures text, and shortens it so that the names in one chart still differ."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from unicodedata import east_asian_width

from adjudge.core.text import escape_controls

SIZE = 13
_THIN, _BROAD = frozenset("iljtfrI.,:;!|'[]() -/"), frozenset("mwMW%@")
# A word, or a piece of a long one, with the punctuation before it.
_PIECE = re.compile(r"[\W_]{0,3}(?:[A-Za-z0-9]{1,14}|[^\W_]{1,6})|[\W_]{1,3}")
_MOST_PIECES = 200


def width_of(text: str, size: float = SIZE) -> float:
    """About how wide `text` is in Helvetica, erring wide."""
    return size * sum(map(_advance, escape_controls(text)))


class Shortener:
    """Keeps the pieces at which a text parts from the other `texts`, and then its two ends."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._followers: dict[str, set[str]] = defaultdict(set)
        self._owners: dict[str, str] = {}
        for text in set(texts):
            for before, piece in _steps([*_pieces(text), ""]):
                self._followers[before].add(piece)

    def fitted(self, text: str, room: float, size: float = SIZE) -> str:
        """`text` on one line within `room`. If that leaves it like another, it is numbered."""
        if width_of(whole := " ".join(text.split()), size) <= room + 0.01:
            return whole
        suffixes = ("" if n == 1 else f" #{n}" for n in count(1))
        shorts = (self._cut(text, room - width_of(end, size), size) + end for end in suffixes)
        return next(short for short in shorts if self._owners.setdefault(short, text) == text)

    def _cut(self, text: str, room: float, size: float) -> str:
        pieces = _pieces(text)
        steps = enumerate(_steps(pieces))
        telling = [at for at, (before, _) in steps if len(self._followers[before]) > 1]
        ends_first = sorted(range(len(pieces)), key=lambda at: min(at, len(pieces) - 0.5 - at))
        kept: set[int] = set()
        for at in [*reversed(telling), *ends_first]:
            if width_of(_elided(pieces, kept | {at}), size) <= room:
                kept.add(at)
            elif at not in telling:
                break
        if kept:
            return _elided(pieces, kept)
        whole = "".join(pieces)
        starts = (f"{whole[:length]}…" for length in range(12, 0, -1))
        return next((start for start in starts if width_of(start, size) <= room), "…")


def _pieces(text: str) -> list[str]:
    pieces = _PIECE.findall(" ".join(text.split()))
    if len(pieces) > _MOST_PIECES:
        half = _MOST_PIECES // 2
        pieces[half:-half] = ["".join(pieces[half:-half])]
    return pieces


def _steps(pieces: list[str]) -> Iterator[tuple[str, str]]:
    """Each piece, after all the text before it."""
    before = ""
    for piece in pieces:
        yield before, piece
        before += piece


def _elided(pieces: list[str], kept: set[int]) -> str:
    shown = (piece if at in kept else "…" for at, piece in enumerate(pieces))
    return re.sub("…+[-_/ ]?", "…", "".join(shown))


def _advance(letter: str) -> float:
    if letter in _THIN:
        return 0.32
    if letter in _BROAD or letter == "…":
        return 0.92
    if not letter.isascii():
        return 1.2 if east_asian_width(letter) in "WF" else 0.8
    return 0.72 if letter.isupper() else 0.57
