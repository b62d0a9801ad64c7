"""MBPP+: 378 of MBPP's tasks, with about 35 times the tests (Liu et al., 2023)."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from adjudge.core.items import Item
from adjudge.core.messages import Message
from adjudge.files.table_reader import Row
from adjudge.suites.benchmarks.mbpp import TEMPLATE, function_called
from adjudge.suites.datasets import Dataset, rows_in
from adjudge.suites.downloads import Published
from adjudge.suites.evalplus import InputRules, grading_of, require_extra_tests
from adjudge.suites.suite import Episode, Session, Suite

PUBLISHED = Published(
    "https://raw.githubusercontent.com/evalplus/mbppplus_release/"
    "dadf43da556a00f7bacd71cb154f2932757d9144/MbppPlus.jsonl.gz",
    "af43697e8791c4c149bdfd6b489d8b5412507551ac20e28a439f650b8225db63",
)
FILES = [f"MbppPlus{form}.jsonl" for form in ("", "-OriginFmt")]
STOP = ('\n"""', "\nassert", "\nif __name__", "\nprint(")

# What EvalPlus 0.3.1 accepts besides the reference's result: any order, a match object for True,
# and a second reading of two tasks.
_ANY_ORDER = "similar_elements find_char_long common_in_nested_lists extract_singly larg_nnum"
_ANY_ORDER += " intersection_array find_dissimilar Diff"
_MATCH = "(got if isinstance(got, bool) else got is not None) == bool(wanted)"
_BY_HEIGHT = "round(arguments[0] * (arguments[0] + math.hypot(arguments[0], 2 * arguments[1])))"
_BY_PLACE = (
    "sum(abs(arguments[0] // 10**n % 10 - arguments[1] // 10**n % 10) "
    "for n in range(len(str(max(arguments)))))"
)
RULES = {
    **dict.fromkeys(_ANY_ORDER.split(), InputRules("set(got) == set(wanted)")),
    **dict.fromkeys(["check_str", "text_match_three", "text_starta_endb"], InputRules(_MATCH)),
    "surface_Area": InputRules(f"same(got, wanted) or got == {_BY_HEIGHT}"),
    "digit_distance_nums": InputRules(f"got == wanted or got == {_BY_PLACE}"),
    # On these inputs the reference itself would use up the sandbox's memory, or most of the time.
    "combinations_colors": InputRules(
        skips="math.comb(len(arguments[0]) + arguments[1], arguments[1]) > 10**7"
    ),
    "sum_average": InputRules(skips="arguments[0] > 10**7"),
}
# The tasks in which a JSON list stands for a tuple, by the argument's place and the list's depth.
_TUPLES = {
    (0, 0): "2 116 132 222 250 259 261 273 278 394 405 421 424 429 445 446 470 560 579 596 616 630 "
    "720 726 740 744 763 808 809",
    (0, 1): "63 64 70 75 94 120 237 259 272 278 299 409 413 445 473 614 722 753 780",
    (1, 0): "2 106 259 261 273 429 445 470 560 579 616 750 809",
    (1, 1): "259 445 473",
}
# The release before had 399 tasks, and many published samples answer them all.
_DROPPED = "83 115 117 143 164 229 249 295 396 400 407 431 438 442 461 574 582 595 640 746 783"
_ONLY_TUPLES = ("580", "615", "791")


class MbppPlus(Suite):
    asks_once = True

    async def play(self, item: Item, session: Session) -> Episode:
        if not session.continues_text:
            return await super().play(item, session)
        return Episode(await session.ask([Message("user", f'"""\n{item.input}\n"""\n')], stop=STOP))


def build(data: Path | None, *, time_limit: float = 60.0) -> Suite:
    """`time_limit` is in seconds of CPU time, for all of a task's tests."""
    dataset = Dataset(data, "evalplus/mbppplus", PUBLISHED)
    rows = rows_in(dataset.files("test", named=FILES), "task_id")
    items = [_item(row, time_limit) for row in rows]
    suite = MbppPlus("mbpp-plus", items, grader="code", template=TEMPLATE)
    suite.dropped_ids = {f"Mbpp/{number}" for number in _DROPPED.split()}
    return dataset.recorded(suite, 378)


def _item(row: Row, time_limit: float) -> Item:
    require_extra_tests(row)
    number = row.required("task_id").removeprefix("Mbpp/")
    reference = row.text("canonical_solution") or row.required("code")
    question = row.required("prompt").strip().removeprefix('"""').removesuffix('"""').strip()
    if examples := row.texts("test_list"):
        question = re.sub(r"https?://\S+", "", question) + f"\n{examples[0]}"
    name = row.text("entry_point") or function_called(reference, "\n".join(examples))
    if not name:
        raise row.error("its tests call no function of its solution")
    rules = RULES.get(name, InputRules())._replace(restore=partial(_arguments, number))
    extra = grading_of(row, name, reference, rules, time_limit)
    return Item(f"Mbpp/{number}", question, extra=extra)


def _arguments(task: str, call: list[Any]) -> Sequence[Any]:
    if task == "124":
        return float(call[0]), complex(call[1])
    if task == "252":
        return [complex(call[0])]
    restored = [_restored(task, argument, place, 0) for place, argument in enumerate(call)]
    return tuple(restored) if task in _ONLY_TUPLES else restored


def _restored(task: str, value: Any, place: int, depth: int) -> Any:
    if isinstance(value, dict) and depth == 0:
        return {key: _restored(task, part, place, 1) for key, part in value.items()}
    if not isinstance(value, list):
        return value
    parts = [_restored(task, part, place, depth + 1) for part in value]
    is_tuple = task in _ONLY_TUPLES or task in _TUPLES.get((place, depth), "").split()
    return tuple(parts) if is_tuple else parts
