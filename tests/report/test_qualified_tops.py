"""A top that must not read as a plain pass, or as a plain win."""

import re
from pathlib import Path

import adjudge


def header(path):
    return re.search(r"<header.*?</header>", Path(path).read_text(encoding="utf-8"), re.S)[0]


def gated(scores, at_least):
    Path("r.csv").write_text("item,score\n" + "".join(f"{n},{s}\n" for n, s in enumerate(scores)))
    plan = {"suites": {"s": {"results": "r.csv"}}, "gates": [{"suite": "s", "at_least": at_least}]}
    return header(adjudge.gate(plan, out="gate").report)


def test_only_a_pass_without_reservations_is_green():
    assert gated([1] * 40, 0.5).startswith('<header class="good">')
    top = gated([1] * 39 + [""], 0.5)
    assert top.startswith('<header class="unsure">') and 'class="badge good">pass' in top


def test_a_pass_after_a_threshold_was_moved_says_so_in_its_headline():
    assert "Do not ship" in gated([1] * 30 + [0] * 10, 0.99)
    top = gated([1] * 30 + [0] * 10, 0.5)
    assert top.startswith('<header class="unsure">') and top.count("0.99 to 0.5") == 1
    assert "passes every gate, but the plan was changed.</h1>" in top


def test_five_disagreements_are_no_win_and_the_top_says_why():
    rows = [
        {"system": system, "item": n, "score": int(system == "new" or n >= 5)}
        for system in ("old", "new")
        for n in range(40)
    ]
    top = header(adjudge.report(rows, to="r.html").to)
    assert "Inconclusive" in top and "only 5 items" in top and f"p = {2 / 2**5}" in top
