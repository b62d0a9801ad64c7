"""From the top of a report to the reason for a failure, in Chromium."""

import gzip
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import adjudge

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
# What each chart that is in view shows as text, without the tips that hold the whole of it.
LABELS = """(svgs) => svgs.filter((svg) => svg.checkVisibility()).map((svg) =>
  [...svg.querySelectorAll("text:has(title)")].map((text) => text.firstChild.data))"""


def listed(page):
    return page.locator(".item .id").all_text_contents()


def opened(page, item):
    view = page.locator(".item", has=page.locator(f".id:text-is('{item}')"))
    view.locator("> summary").click()
    view.locator(".item-body").wait_for()
    return view


def saved_text(page, figure):
    with page.expect_download() as download:
        figure.get_by_text("SVG", exact=True).click()
    return " ".join("".join(ElementTree.parse(download.value.path()).getroot().itertext()).split())


def test_fastchats_pairs_blame_the_judge_and_give_both_orders(visit, data):
    file = data / "mt-bench/gpt-4_pair.jsonl.gz"
    page = visit(adjudge.report(file, to="r.html").to)
    top = page.inner_text("header")
    assert "On 2 items the judge gave no verdict" in top and top.count("no verdict") == 1
    assert "failed" not in top + page.inner_text("#statuses") and str(file.parent) not in top
    first, second, _ = page.locator(".cautions li").all_inner_texts()
    assert "shown first" in first and "longer answer" in second

    rows = map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
    row = next(row for row in rows if (row["question_id"], row["turn"]) == (90, 1))
    one, two = row["model_1"], row["model_2"]
    assert opened(page, "90/1").locator(".reasons pre").all_text_contents() == [
        f"gpt-4 (A is {one}, B is {two}):\n{row['g1_judgment']}\n\n"
        f"gpt-4 (A is {two}, B is {one}):\n{row['g2_judgment']}"
    ]
    page.select_option("[name=status]", label="no verdict (2)")
    assert len(listed(page)) == 2


def test_each_failed_gate_links_to_its_own_items(visit):
    # Both fail 25 safety items and miss 3 more in style. In maths, the candidate loses 2 of 200.
    rows = [
        {
            "system": system,
            "item": f"{topic}{n}",
            "topic": topic,
            "score": int(n >= 25 if topic == "safety" else system == "old" or n >= 2),
            "cost": 9.0 if (topic, n) == ("maths", 7) else 0.001,
        }
        for system in ("old", "new")
        for topic, size in (("safety", 30), ("maths", 200))
        for n in range(size)
    ]
    Path("r.jsonl").write_text("\n".join(map(json.dumps, rows)))
    gates = {
        "no harm & #1": {"max_failures": 0, "slice": {"topic": "safety"}},
        "floor": {"at_least": 0.99},
        "maths": {"no_worse_than": 0.1, "slice": {"topic": "maths"}},
        "steady": {"max_regressions": 1},
        "cheap": {"max_cost": 0.01},
    }
    plan = {
        "suites": {"s": {"results": "r.jsonl"}},
        "gates": [{"suite": "s", "name": name, **rule} for name, rule in gates.items()],
    }
    page = visit(adjudge.gate({"baseline": "old", "candidate": "new", **plan}, out="gate").report)
    unsafe, lost = [f"safety{n}" for n in range(25)], ["maths0", "maths1"]
    wanted = {"no harm & #1": unsafe, "floor": lost + unsafe, "steady": lost, "cheap": ["maths7"]}
    assert page.locator(".gate:has(.badge.good) h2").all_text_contents() == ["passmaths"]
    assert page.locator(".gate a").count() == 4
    for name, items in wanted.items():
        link = page.locator(".gate", has=page.locator("h2", has_text=name)).locator("a")
        assert link.inner_text().startswith(f"See the {len(items)} item")
        link.click()
        if page.is_visible("#more"):
            page.click("#more")
        assert listed(page) == items
    page.get_by_text("See the 2 items that got worse").click()
    assert listed(page) == lost


def test_a_failed_task_shows_the_expected_actions_and_the_tools_errors(visit, data):
    page = visit(adjudge.report(data / "tau-bench", to="r.html").to)
    task = opened(page, "0")
    assert "The database does not end as the expected actions would" in task.inner_text()
    assert task.locator(".action > summary").all_inner_texts() == [
        "book_reservation ✗ differs in payment_methods, nonfree_baggages"
    ]
    expected, actual = task.locator(".action pre").all()
    assert expected.locator("strong").last.inner_text().strip() == "nonfree_baggages: 0"
    assert actual.locator("strong").last.inner_text().strip() == "nonfree_baggages: 1"
    assert expected.bounding_box()["y"] == actual.bounding_box()["y"]
    error = task.locator(".turns li", has_text="Error: payment amount")
    result = task.locator(".turns li", has_text="tool result").first
    assert error.locator("b").inner_text() == "✗ tool error"
    edge = "(turn) => getComputedStyle(turn).borderLeftColor"
    assert error.evaluate(edge) != result.evaluate(edge)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """Items 0 to 29 fail their first trial. In item 5, the last trial alone speaks of a heron."""
    said = {(5, 2): "Padding.\n" * 80 + "A grey HERON (c++) waits.", (6, 1): "A grey owl."}
    rows = [
        {
            "item": n,
            "trial": trial,
            "score": int(n >= 30 or trial > 0),
            "input": f"Which bird is number {n}?",
            "response": said.get((n, trial), "No idea."),
            "side": ("left", "right")[n % 3 == 0],
        }
        for n in range(60)
        for trial in range(3)
    ]
    return adjudge.report(rows, to=tmp_path_factory.mktemp("trials") / "r.html").to


def test_a_search_finds_all_its_words_and_marks_them_on_their_trial(visit, trials):
    page = visit(trials)
    found = {"grey": ["5", "6"], '"grey owl"': ["6"], '"heron grey"': [], "(c++ bird": ["5"]}
    for words, items in {**found, "heron  grey": ["5"]}.items():
        page.fill("[name=search]", words)
        assert listed(page) == items
    item = opened(page, "5")
    assert "Trial 2" in item.inner_text()
    assert item.locator(".gist mark").all_inner_texts() == ["grey", "HERON"]
    assert item.locator("pre mark").all_inner_texts() == ["grey", "HERON"]
    box, mark = (item.locator(one).first.bounding_box() for one in ("pre:has(mark)", "pre mark"))
    assert box["y"] < mark["y"] < box["y"] + box["height"]
    item.locator(".trials button").first.click()
    assert "Trial 0" in item.inner_text() and item.locator("pre mark").count() == 0


def test_filters_outlast_a_reload_and_going_back_and_counts_follow_them(visit, trials):
    page = visit(trials)

    def state():
        page.wait_for_selector(".item")
        options = page.locator("[name=tag] option").all_text_contents()
        return listed(page), page.locator(".chip").all_inner_texts(), options

    page.select_option("[name=tag]", label="left (40)")
    page.get_by_label("Passed 20").check()
    page.fill("[name=search]", '"number 3"')
    ids = [str(n) for n in range(30, 40) if n % 3]
    wanted = ids, ["All 6", "Failed 0", "Passed 6"], ["Any", "left (6)", "right (4)"]
    assert state() == wanted
    page.click("nav a[href='#scores']")
    page.reload()
    assert state() == wanted
    page.fill("[name=search]", "owl")
    page.go_back()
    page.locator(".item").first.wait_for()
    assert state() == wanted


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    """Names that differ only in the middle. The two best systems are one item apart."""
    name = "some-laboratory/a-model-with-a-very-long-name-{}-and-tuned-for-instructions-{}-final-v2"
    skills = {("7B", "en"): 58, ("7B", "de"): 57, ("13B", "en"): 30, ("13B", "de"): 5}
    rows = [
        {"system": name.format(*system), "item": n, "score": int(n < skill), "cost": skill / 999}
        for system, skill in skills.items()
        for n in range(60)
    ]
    return adjudge.report(rows, to=tmp_path_factory.mktemp("ranked") / "r.html").to


def test_long_names_keep_what_tells_them_apart(visit, ranked):
    page = visit(ranked)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        charts = list(filter(None, page.locator("svg").evaluate_all(LABELS)))
        assert len(charts) >= 2
        for labels in charts:
            parts = [tuple(re.findall(r"\b(\d+B|en|de)\b", label)) for label in labels]
            assert sorted(parts) == [("13B", "de"), ("13B", "en"), ("7B", "de"), ("7B", "en")]


def test_a_ranking_says_which_systems_differ(visit, ranked):
    page = visit(ranked)
    tips = page.locator("figure:has-text('Which systems differ') .wide :not(text) > title")
    said = {re.sub(r"\S*-(\d+B)-\S*-(en|de)-\S*", r"\1-\2", t) for t in tips.all_text_contents()}
    # By the sign test, 1 differing item shows nothing, and 25 or more that go one way do.
    assert len(said) == 12
    assert {tip for tip in said if "cannot" in tip} == {
        "7B-en cannot be told from 7B-de",
        "7B-de cannot be told from 7B-en",
    }
    assert {"7B-de is ahead of 13B-en", "13B-de is behind 13B-en"} <= said
    page.get_by_text("as a table").click()
    ahead = page.locator("#ranking td:last-child").all_inner_texts()
    assert ahead == ["3 to 4", "3 to 4", "4", "none"]


def test_a_tap_under_a_gates_chart_does_nothing(visit, demo):
    page = visit(demo, **PHONE)
    downloads = []
    page.on("download", downloads.append)
    chart = page.locator(".gate svg").first.bounding_box()
    for right in (10, 50):
        for down in (-4, 6):
            x, y = chart["x"] + chart["width"] - right, chart["y"] + chart["height"] + down
            page.touchscreen.tap(x, y)
    hidden = "(all) => all.filter((one) => !one.checkVisibility({opacityProperty: true})).length"
    assert page.locator(".gate button").evaluate_all(hidden) == 0
    text = saved_text(page, page.locator(".gate").first)
    assert len(downloads) == 1
    assert text.startswith("day 30: fail") and "clear of the shaded side" in text


def test_a_saved_chart_has_its_title_and_says_what_the_lines_mean(visit, demo):
    page = visit(demo)
    assert page.locator("figure:has(svg)[data-caption='']").count() == 0
    text = saved_text(page, page.locator("#differences figure").first)
    assert text.startswith("B against A, by suite")
    assert "The line is the 95% interval" in text and text.endswith("Gates for B against A")
