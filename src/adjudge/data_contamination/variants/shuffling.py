"""Variants of a multiple-choice item, with its options in another order."""

import random
import re
from collections.abc import Iterator
from math import factorial
from string import ascii_uppercase

from msgspec import structs

from adjudge.core.items import Item

# These stay where they are, and the options before them move only among themselves.
_SUMS_UP = re.compile(
    r"\b(all|none|both|neither|any|either|each) (of )?(the )?"
    r"(above|these|them|preceding|previous|foregoing|options|choices|answers)\b"
    r"|\bof (the )?above\b|^\W*(both|neither|all|none)\W*$",
    re.IGNORECASE,
)
# "Both A and C" would become another claim.
_NAMES_LETTERS = re.compile(
    r"(?<![\w'’])\(?[A-J][.)]?(?:,|,? (?:and|or|nor|&)|,? but not) \(?[A-J]\)?(?![\w'’])"
    r"|(?:^|\b(?:[Bb]oth|[Nn]either|[Ee]ither) |\()[a-e][.)]?(?:,| and| or| nor| &) \(?[a-e]\b"
    r"|\b(?:[Oo]ption|[Cc]hoice|[Aa]nswer)s? \(?[A-J]\b"
)


def shuffled(item: Item, rng: random.Random) -> Iterator[Item]:
    """Distinct orders other than the original; none if the options refer to each other."""
    letters = list(ascii_uppercase[: len(item.choices)])
    if item.target not in letters or any(map(_NAMES_LETTERS.search, item.choices)):
        return
    places = range(len(item.choices))
    movable = next((place for place in places if _SUMS_UP.search(item.choices[place])), len(places))
    seen = {tuple(places)}
    while len(seen) < factorial(movable):
        order = (*rng.sample(range(movable), movable), *places[movable:])
        if order not in seen:
            seen.add(order)
            choices = tuple(item.choices[place] for place in order)
            moved = {letters[old]: new for old, new in zip(order, letters, strict=True)}
            accepted = tuple(moved.get(answer, answer) for answer in item.accepted)
            if choices != item.choices:
                target = moved[item.target]
                yield structs.replace(item, choices=choices, target=target, accepted=accepted)
