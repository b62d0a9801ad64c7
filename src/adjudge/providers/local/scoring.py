"""The log-probabilities of continuations, for a batch of prompts."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, TypeVar

from adjudge.core.messages import Reply
from adjudge.providers.likelihood import likeliest_of
from adjudge.providers.local.checkpoint import Checkpoint
from adjudge.providers.local.prompts import shared_length
from adjudge.providers.local.requests import QueuedRequest

# Prompts that agree this far are taken to open with the same worked examples.
_TOKENS_OF_KINSHIP = 64
# Rows go together while the shortest has this share of the longest, or lacks only so many tokens.
_LEAST_FILL, _SLACK = 0.8, 3
# Each token of an ending takes a row of logits, as wide as the vocabulary.
_MOST_READS = 1024
_LEAST_ROOM = 4096

T = TypeVar("T")
_Tokens = tuple[int, ...]
# The calls for one item, whose prompts are the same or nearly so.
_Question = list[QueuedRequest]


class _Read(NamedTuple):
    """An ending that is scored on the last places of a row, which follows one of the stems."""

    stem: int
    row: _Tokens
    ending: _Tokens


def score(
    checkpoint: Checkpoint, calls: Sequence[QueuedRequest]
) -> Iterator[tuple[QueuedRequest, Reply]]:
    """Examples are read once for all that have them, and a context once for all its options."""
    room = max(_LEAST_ROOM, sum(len(call.prompt) for call in calls))
    for family in _families(_questions(calls)):
        start, prefix = _stem_length([call for question in family for call in question]), None
        if start and len(family) > 1 and checkpoint.shares_prefixes:
            prefix = _cached(checkpoint, [family[0][0].prompt[:start]], None)
        start = 0 if prefix is None else start
        for alike in _of_like_length(family, _stem_length, start):
            if pending := [calls for calls in alike if any(call.pending for call in calls)]:
                yield from _score_together(checkpoint, pending, start, prefix, room)


def _questions(calls: Sequence[QueuedRequest]) -> list[_Question]:
    by_item: defaultdict[object, _Question] = defaultdict(list)
    for call in calls:
        by_item[call.request.item.input if call.request.item else id(call)].append(call)
    return list(by_item.values())


def _families(questions: Sequence[_Question]) -> list[list[_Question]]:
    by_opening: defaultdict[_Tokens, list[_Question]] = defaultdict(list)
    for question in questions:
        by_opening[tuple(question[0].prompt[:_TOKENS_OF_KINSHIP])].append(question)
    loners = [family[0] for family in by_opening.values() if len(family) == 1]
    families = [family for family in by_opening.values() if len(family) > 1]
    return [*families, loners] if loners else families


def _stem_length(calls: Sequence[QueuedRequest]) -> int:
    # The last token of a prompt is where its scores are read, so it is never in a stem.
    return shared_length([call.prompt[:-1] for call in calls])


def _of_like_length(things: Iterable[T], length: Callable[[T], int], start: int) -> list[list[T]]:
    groups: list[list[T]] = []
    least = math.inf
    for thing in sorted(things, key=length, reverse=True):
        own = length(thing) - start
        if own < least:
            groups.append([])
            least = min(_LEAST_FILL * own, own - _SLACK)
        groups[-1].append(thing)
    return groups


def _score_together(
    checkpoint: Checkpoint, questions: Sequence[_Question], start: int, cache: Any, room: int
) -> Iterator[tuple[QueuedRequest, Reply]]:
    calls = [(0, call) for question in questions for call in question]
    # Continuations of one token, as letters are, all read the same row.
    rows = {read.row for _, call in calls for read in _reads(call, 0, start)}
    # Stems of one length need no padding, so no architecture's mask or positions come into it.
    end = min(map(_stem_length, questions))
    if checkpoint.shares_prefixes and len(rows) > len(questions) and end > start:
        cache = _cached(
            checkpoint, [question[0].prompt[start:end] for question in questions], cache
        )
        calls = [(stem, call) for stem, question in enumerate(questions) for call in question]
        start = end
    reads = dict.fromkeys(read for stem, call in calls for read in _reads(call, stem, start))
    found: dict[_Read, float] = {}
    for some in _passes(reads, start, room):
        found.update(zip(some, _log_probabilities(checkpoint, some, cache), strict=True))
    for stem, call in calls:
        scores = [found[read] for read in _reads(call, stem, start)]
        yield call, likeliest_of(call.request.continuations, scores, len(call.prompt))


def _reads(call: QueuedRequest, stem: int, start: int) -> list[_Read]:
    return [_Read(stem, (*call.prompt[start:], *end[:-1]), tuple(end)) for end in call.endings]


def _passes(reads: Iterable[_Read], start: int, room: int) -> Iterator[list[_Read]]:
    """Each has rows of like length, which with their stems hold at most `room` tokens."""
    by_row: defaultdict[tuple[int, _Tokens], list[_Read]] = defaultdict(list)
    for read in reads:
        by_row[read.stem, read.row].append(read)
    for rows in _of_like_length(by_row.values(), lambda same: len(same[0].row), 0):
        longest = max(len(read.ending) for same in rows for read in same)
        most = max(1, min(room // (start + len(rows[0][0].row)), _MOST_READS // longest))
        for first in range(0, len(rows), most):
            yield [read for same in rows[first : first + most] for read in same]


def _cached(checkpoint: Checkpoint, stems: list[list[int]], prefix: Any) -> Any:
    cache = _branched(checkpoint, prefix, [0] * len(stems))
    return checkpoint.forward(checkpoint.tensor(stems), cache, use_cache=True, logits_to_keep=1)[1]


def _branched(checkpoint: Checkpoint, cache: Any, stems: list[int]) -> Any:
    """A copy of `cache` with a row for each of `stems`."""
    if cache is not None:
        cache = deepcopy(cache)
        cache.reorder_cache(checkpoint.tensor(stems))
    return cache


def _log_probabilities(checkpoint: Checkpoint, reads: list[_Read], stems: Any) -> list[float]:
    rows = list(dict.fromkeys((read.stem, read.row) for read in reads))
    width = max(len(row) for _, row in rows)
    # Padding on the right needs no mask, since no token sees those after it.
    tokens = checkpoint.tensor([[*row, *[0] * (width - len(row))] for _, row in rows])
    cache = _branched(checkpoint, stems, [stem for stem, _ in rows])
    spots = [
        (rows.index((read.stem, read.row)), place, token)
        for read in reads
        for place, token in enumerate(read.ending, len(read.row) - len(read.ending))
    ]
    places = sorted({place for _, place, _ in spots})
    kept = checkpoint.tensor(places)
    logits, _ = checkpoint.forward(tokens, cache, use_cache=cache is not None, logits_to_keep=kept)
    if not checkpoint.takes("logits_to_keep"):
        logits = logits[:, kept]
    wanted = logits[[row for row, _, _ in spots], [places.index(place) for _, place, _ in spots]]
    checkpoint.require_numbers(wanted)
    following = checkpoint.tensor([[token] for _, _, token in spots])
    found = iter(wanted.float().log_softmax(-1).gather(1, following)[:, 0].tolist())
    return [sum(next(found) for _ in read.ending) for read in reads]
