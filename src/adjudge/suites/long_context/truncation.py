"""Notices from a server's usage figures that it read less of a prompt than it was sent."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from adjudge.core.notices import Notice
from adjudge.core.results import SystemResults
from adjudge.core.text import CHARACTERS_A_TOKEN, count

SIZE_TAG = "prompt_characters"
LENGTH_TAG = "length"

# No tokenizer in use gets ordinary text this far.
_MOST_CHARACTERS_A_TOKEN = 2 * CHARACTERS_A_TOKEN
# A length has lost text if it has under this share of the tokens that shorter ones predict.
_LEAST_OF_PREDICTED = 0.85
_QUESTIONS_AT_CEILING = 5
_DISTINCT_SIZES = 16


class _Prompt(NamedTuple):
    item: str
    question: str
    characters: int
    tokens: int


def shortened_items(system: SystemResults) -> set[str]:
    """The items whose token count is too small for their prompt, where its size is on record."""
    cut: set[str] = set()
    intact: list[tuple[float, float]] = []
    for prompts in _by_length(system):
        size = median(p.characters for p in prompts), median(p.tokens for p in prompts)
        if _stopped_growing(intact, *size):
            found = prompts
        else:
            found = [p for p in prompts if p.characters > _MOST_CHARACTERS_A_TOKEN * p.tokens]
            found += _at_ceiling(prompts)
        cut.update(prompt.item for prompt in found)
        if not found:
            intact.append(size)
    return cut


def length_notices(system: SystemResults) -> list[Notice]:
    """What the user must know of prompts that were refused or cut for their length."""
    cautions = []
    if refused := sum(outcome.category == "too_long" for outcome in system.every_outcome()):
        text = (
            f"{system.name}: {count(refused, 'prompt')} went past the context window; "
            "such a prompt has no score, and is not counted as a wrong answer"
        )
        cautions.append(Notice("too-long", text))
    if cut := shortened_items(system):
        most = max(outcome.input_tokens for item in cut for outcome in system.outcomes[item])
        text = (
            f"{system.name}: the server seems to have silently shortened the prompts of "
            f"{count(len(cut), 'item')}, for which it counted at most {most:,} tokens; "
            "their scores are not those of the full prompts, so raise its context size "
            "and run afresh"
        )
        cautions.append(Notice("shortened-prompts", text))
    return cautions


def _by_length(system: SystemResults) -> list[list[_Prompt]]:
    """The prompts of each planned length, shortest first."""
    groups = defaultdict(list)
    for item, outcomes in system.outcomes.items():
        info = system.items.get(item)
        counted = [o.input_tokens for o in outcomes if o.input_tokens and o.score is not None]
        if info and counted and (size := info.tags.get(SIZE_TAG, "")).isdecimal():
            prompt = _Prompt(item, info.cluster or item, int(size), min(counted))
            groups[info.tags.get(LENGTH_TAG)].append(prompt)
    return sorted(groups.values(), key=lambda group: median(p.characters for p in group))


def _stopped_growing(intact: list[tuple[float, float]], characters: float, tokens: float) -> bool:
    """Goes by growth from shorter prompts, so that a chat template's own tokens do not matter."""
    if not intact:
        return False
    (first_size, first_tokens), (last_size, last_tokens) = intact[0], intact[-1]
    added = characters - last_size
    if added > 0.2 * last_size and added > _MOST_CHARACTERS_A_TOKEN * (tokens - last_tokens):
        return True
    if last_size < 1.5 * first_size:
        return False
    rate = (last_tokens - first_tokens) / (last_size - first_size)
    return tokens < _LEAST_OF_PREDICTED * (last_tokens + rate * added)


def _at_ceiling(prompts: list[_Prompt]) -> list[_Prompt]:
    """Unlike prompts that all have exactly the highest count were cut to it."""
    highest = max(prompt.tokens for prompt in prompts)
    level = [prompt for prompt in prompts if prompt.tokens == highest]
    sizes = [prompt.characters for prompt in level]
    many = len({prompt.question for prompt in level}) >= _QUESTIONS_AT_CEILING
    return level if many and max(sizes) - min(sizes) > _DISTINCT_SIZES else []
