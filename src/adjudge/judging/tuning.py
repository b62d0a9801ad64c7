"""Which labels may validate a judge that was changed after they were made.

Half of all prompts are held out: `audit` never lists them, so a judge tuned on what it lists is
still tested fairly by them. A sheet shows every label, though, so it looks for signs of their use.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from adjudge.core.hashing import derive_seed
from adjudge.judging.verdicts import Case, Mark, Order

_QUOTED_WORDS = 6
_SUSPICIOUS = 0.001


def is_held_out(unit: str) -> bool:
    """The same in every run, whatever its seed."""
    return derive_seed("held out", unit) % 2 == 0


def set_aside_labels(
    cases: Sequence[Case], quoted: Mapping[str, str], listable: Collection[str] = ()
) -> str | None:
    """Marks the cases that may have shaped the judge. Returns the sign of that, if there is one.

    `quoted` is from `quotations`. The `listable` units were not held out in some other run.
    """
    older = {case.unit for case in cases if case.predates_judge}
    held = {unit for unit in older if is_held_out(unit) and unit not in listable}
    leak = _quoting(quoted, held, "held-out") or _difference(cases, held)
    # An example in the prompt is no test of the judge, however late it was labelled.
    examples = {case.unit for case in cases if case.people and case.unit in quoted} - older
    unfair = examples | (older if leak else older - held)
    for case in cases:
        case.predates_judge |= case.unit in examples
        case.set_aside = case.unit in unfair
    return leak or (None if older else _quoting(quoted, examples, "labelled"))


def quotations(prompt: str, built_in: str, texts: Iterable[tuple[str, str]]) -> dict[str, str]:
    """By unit, some text that the user's `prompt` shares with that unit and with no other.

    `texts` gives each question and answer of the run, after its unit.
    """
    if not (own := set(_phrases(prompt)).difference(_phrases(built_in))):
        return {}
    units: dict[str, set[str]] = {}
    for unit, text in texts:
        for phrase in own.intersection(_phrases(text)):
            units.setdefault(phrase, set()).add(unit)
    unique = sorted((phrase for phrase in units if len(units[phrase]) == 1), reverse=True)
    return {units[phrase].pop(): phrase for phrase in unique}


def _quoting(quoted: Mapping[str, str], units: set[str], kind: str) -> str | None:
    phrases = [quoted[unit] for unit in units & quoted.keys()]
    return f"its prompt quotes a {kind} case ({min(phrases)!r})" if phrases else None


def _phrases(text: str) -> Iterator[str]:
    """Runs of words, and names such as `q17`, which do not recur by chance."""
    words = re.findall(r"[^\W\u3040-\u9fff]+|[\u3040-\u9fff]", text.casefold())
    yield from (word for word in words if re.search(r"[^\W\d]\d", word))
    for start in range(len(words) - _QUOTED_WORDS + 1):
        yield " ".join(words[start : start + _QUOTED_WORDS])


def _difference(cases: Sequence[Case], held: set[str]) -> str | None:
    """Labelled cases are a random sample, so a judge that never saw them treats them as others."""
    if not held:
        return None
    from scipy.stats import fisher_exact

    labelled = {case.unit for case in cases if case.people}
    one_a_unit = {case.unit: case for case in cases if case.given}
    seen, unseen = (
        Counter(_marks(case.given) for unit, case in one_a_unit.items() if belongs(unit))
        for belongs in (held.__contains__, lambda unit: unit not in labelled)
    )
    kinds = seen.keys() | unseen.keys()
    for kind in kinds:
        table = [[side[kind], side.total() - side[kind]] for side in (seen, unseen)]
        if fisher_exact(np.array(table)).pvalue * len(kinds) < _SUSPICIOUS:
            return "it treats the held-out cases unlike those without a label, as if it knew them"
    return None


def _marks(given: Mapping[str, Mapping[Order, Mark]]) -> tuple[Mark, ...]:
    """Those of the last judge, which is the panel if there is one."""
    *_, marks = given.values()
    return tuple(marks[order] for order in sorted(marks))
