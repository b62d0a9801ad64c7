"""A needle in a haystack: one fact to find, among look-alikes, at chosen depths and lengths."""

import random
from functools import partial
from itertools import product
from pathlib import Path

from adjudge.core.errors import InputError
from adjudge.core.hashing import derive_seed
from adjudge.core.items import Item
from adjudge.core.notices import Notice
from adjudge.core.text import CHARACTERS_A_TOKEN
from adjudge.suites.long_context.haystacks import Documents, Generated, sentence_break
from adjudge.suites.long_context.suite import LongContext, Numbers, whole_numbers
from adjudge.suites.long_context.truncation import LENGTH_TAG, SIZE_TAG
from adjudge.suites.suite import Suite

_COLOURS = "amber blue crimson golden green grey ivory orange purple silver white yellow"
_PLACES = "archive cabinet cellar depot garage library locker studio tower vault wharf workshop"
_NAMES = [" ".join(name) for name in product(_COLOURS.split(), _PLACES.split())]
_TEMPLATE = (
    "Read the text, then answer the question after it.\n\n{input}\nReply with the number alone."
)
_LEAST_FILLER = 100


def build(
    data: Path | None,
    *,
    lengths: Numbers = "1000,2000,4000,8000",
    depths: Numbers = "0,25,50,75,100",
    items: int = 10,
    distractors: int = 3,
    seed: int = 0,
) -> Suite:
    """`items` questions, each asked at every length (in tokens, roughly) and depth (in percent)."""
    sizes = whole_numbers("lengths", lengths, 100, 10_000_000)
    places = whole_numbers("depths", depths, 0, 100)
    whole_numbers("items", items, 1, 10_000)
    whole_numbers("distractors", distractors, 0, 100)
    haystack = Generated() if data is None else Documents(data)

    def asked() -> list[Item]:
        found = []
        for question, length in product(range(items), sizes):
            own_seed = derive_seed(seed, question)
            facts = _facts(own_seed, distractors)
            extra = {"seed": own_seed, "length": length, "text": haystack.fingerprint}
            size = str(len(_context(haystack, facts, own_seed, length, 0)))
            name, code = facts[0]
            found += [
                Item(
                    f"{question}/{length}/{depth}",
                    f"What is the access code for the {name}?",
                    code,
                    tags={LENGTH_TAG: str(length), "depth": str(depth), SIZE_TAG: size},
                    cluster=str(question),
                    extra={**extra, "depth": depth, "distractors": distractors},
                )
                for depth in places
            ]
        return found

    context = partial(_context_of, haystack)
    suite = LongContext(
        "needle", asked(), context, along="depth", grader="number", template=_TEMPLATE
    )
    # Lengths, depths and items only add items, so a run can be extended with more of them.
    suite.options = {"distractors": distractors, "fact seed": seed, "text": haystack.fingerprint}
    if isinstance(haystack, Documents) and haystack.characters < CHARACTERS_A_TOKEN * sizes[-1]:
        text = (
            f"{data} holds about {haystack.characters // CHARACTERS_A_TOKEN:,} tokens, so "
            "longer prompts repeat it, which may make the fact easier to find"
        )
        suite.warnings.append(Notice("short-haystack", text))
    return suite


def _facts(seed: int, distractors: int) -> list[tuple[str, str]]:
    """Names and their codes; the first is the one asked for."""
    rng = random.Random(seed)
    names = rng.sample(_NAMES, distractors + 1)
    codes = rng.sample(range(100_000, 1_000_000), distractors + 1)
    return list(zip(names, map(str, codes), strict=True))


def _context_of(haystack: Generated | Documents, item: Item) -> str:
    seed, length, depth = (item.extra[key] for key in ("seed", "length", "depth"))
    return _context(haystack, _facts(seed, item.extra["distractors"]), seed, length, depth)


def _context(
    haystack: Generated | Documents,
    facts: list[tuple[str, str]],
    seed: int,
    length: int,
    depth: int,
) -> str:
    """Only the needle's place depends on `depth`."""
    needle, *others = (f"The access code for the {name} is {code}. " for name, code in facts)
    room = CHARACTERS_A_TOKEN * length - len(_TEMPLATE) - len(needle) - sum(map(len, others))
    if room < _LEAST_FILLER:
        raise InputError(f"needle: a length of {length} has no room for {len(others)} distractors")
    text = haystack.text(seed, room)
    if not text[-1:].isspace():
        text += " "
    rng = random.Random(f"{seed}/places")
    for fact, share in [*((other, rng.random()) for other in others), (needle, depth / 100)]:
        place = sentence_break(text, round(share * len(text)))
        text = text[:place] + fact + text[place:]
    return text.rstrip()
