"""Which suite and which system a file's results belong to."""

from pathlib import Path

import pytest

from adjudge.analysis.suite_grid import by_suite
from adjudge.loading import load_results


def write(path, ids, *models):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [f"{model},{item},1" for model in models for item in ids] or [f"{i},1" for i in ids]
    path.write_text("\n".join([f"{'model,' if models else ''}id,score", *rows]))
    return path


def places(*sources):
    found = by_suite(load_results(*sources))
    assert len({system.name for system in found.systems}) == len(found.systems)
    return sorted((s.suite, s.base_name) for s in found.systems), [n.code for n in found.notices]


NAMED = {"law": ["l1", "l2", "l3"], "maths": ["m1", "m2", "m3"]}
NUMBERED = {"law": range(3), "maths": range(4)}
CARD = [(suite, model) for suite in NAMED for model in "abc"]


@pytest.mark.parametrize("ids", [NAMED, NUMBERED])
@pytest.mark.parametrize("layout", ["card/{model}/{suite}.csv", "card/{suite}/{model}.csv"])
def test_folders_name_the_systems_or_the_suites(layout, ids):
    for suite, model in CARD:
        write(layout.format(suite=suite, model=model), ids[suite])
    assert places("card") == (CARD, [])


@pytest.mark.parametrize("ids", [NAMED, NUMBERED])
def test_a_file_with_a_column_of_systems_is_a_suite(ids):
    files = [write(f"{suite}.csv", ids[suite], *"abc") for suite in ids]
    assert places(*files) == (CARD, [])


def test_files_on_the_same_items_are_one_suite():
    files = [write(f"law/{model}.csv", NAMED["law"]) for model in "abc"]
    assert places(*files) == (CARD[:3], [])


def test_one_systems_folder_is_one_row():
    files = [write(f"a/{suite}.csv", ids) for suite, ids in NAMED.items()]
    assert places(*files) == ([("law", "a"), ("maths", "a")], [])


def test_a_layout_that_nothing_settles_is_called_a_guess():
    for suite, model in CARD:
        write(f"card/{model}/{suite}.csv", range(3))
    assert places("card") == (CARD, ["guessed-suites"])


def test_a_system_that_comes_twice_on_a_suite_is_never_pooled():
    for day in ("mon", "tue"):
        Path(f"{day}.csv").write_text("suite,model,id,score\nlaw,a,1,1\nlaw,a,2,0\n")
    both = [("law", "a (mon.csv)"), ("law", "a (tue.csv)")]
    assert places("mon.csv", "tue.csv") == (both, ["repeated-system"])


def test_rows_in_memory_on_other_items_are_another_suite():
    tables = [
        [{"model": model, "id": item, "score": 1} for model in "ab" for item in ids]
        for ids in NAMED.values()
    ]
    assert places(*tables)[0] == [(s, m) for s in ("results", "results (2)") for m in "ab"]
