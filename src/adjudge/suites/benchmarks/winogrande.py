"""WinoGrande: 1,267 sentences with a blank for one of two nouns (Sakaguchi et al., 2019)."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from adjudge.core.items import Item
from adjudge.files.table_reader import Row
from adjudge.suites.continuations import BLANK, BlankSuite
from adjudge.suites.datasets import Dataset, rows_in
from adjudge.suites.few_shot import FewShotSuite
from adjudge.suites.multiple_choice import Style, answered, choice_suite, letter_at
from adjudge.suites.suite import Suite

_CONFIG = "winogrande_xl"


def build(data: Path | None, *, shots: int = 0, style: Style = "continuation") -> Suite:
    dataset = Dataset(data, "allenai/winogrande")
    items = _sentences(dataset.files("validation", _CONFIG, ["winogrande.jsonl", "dev.jsonl"]))
    if style == "continuation":
        suite: FewShotSuite = BlankSuite("winogrande", items)
    else:
        suite = choice_suite("winogrande", items, style)
    suite.options = {"style": style, "shots": shots}
    if shots:
        train = dataset.split("train", _CONFIG, ["train_xl.jsonl"])
        suite.show_examples(shots, answered(_sentences(train)), train[0])
    return dataset.recorded(suite, 1267)


def _sentences(files: list[Path]) -> Iterator[Item]:
    for number, row in enumerate(rows_in(files)):
        if "context_options" in row.values:
            yield _from_contexts(str(number), row)
            continue
        if BLANK not in (sentence := row.required("sentence")):
            raise row.error(f"the sentence has no {BLANK}")
        options = row.required("option1"), row.required("option2")
        yield Item(str(number), sentence, letter_at(row, "answer", 2, first=1), options)


def _from_contexts(item_id: str, row: Row) -> Item:
    """LLM Foundry's form, in which each option has been joined to the words before it."""
    contexts = row.texts("context_options")
    words = zip(*(context.split(" ")[:-1] for context in contexts), strict=False)
    before = "".join(f"{same[0]} " for same in takewhile(lambda at: len({*at}) == 1, words))
    options = tuple(context.removeprefix(before) for context in contexts)
    sentence = f"{before}{BLANK} {row.required('continuation').strip()}"
    return Item(item_id, sentence, letter_at(row, "gold", len(options)), options)
