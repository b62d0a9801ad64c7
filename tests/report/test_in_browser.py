import csv
import json
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest

import adjudge

from support.command import cli
from support.servers import completion, scripted

# The pairs of texts in one chart that cover each other, and the texts that leave it.
CLASHES = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].filter((t) => t.textContent && frame.width);
  const boxes = texts.map((text) => text.getBoundingClientRect());
  return boxes.flatMap((a, i) => [
    ...(a.left < frame.left - 1 || a.right > frame.right + 1 ? [texts[i].textContent] : []),
    ...boxes.slice(0, i).flatMap((b, j) =>
      a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom
        ? [[texts[i].textContent, texts[j].textContent]] : []),
  ]);
})"""


def listed(page):
    return page.locator(".item .id").all_text_contents()


def open_first(page):
    page.locator(".item > summary").first.click()
    return page.locator(".item-body")


def test_the_demo_leads_from_the_decision_to_what_got_worse(visit, demo):
    page = visit(demo)
    assert page.inner_text("h1") == "Do not ship B: it fails the gate “day 30”."
    assert page.locator(".gate .badge").all_text_contents() == ["fail", "pass", "pass", "pass"]
    assert page.locator(".gate svg").count() == 4
    assert "the score rose on exceptions" in page.inner_text("header")
    assert "teaching rules" in page.inner_text("header")
    assert "A fails 1 of 4 gates" in page.inner_text("#rivals")

    page.get_by_text("See the 4 items that got worse").click()
    worse = [f"ordinary · {order}" for order in (1029, 1079, 1129, 1179)]
    assert listed(page) == worse
    body = open_first(page)
    assert "Days since delivery: 30" in body.inner_text()
    first, second = body.locator(".systems > div").all()
    assert "approve" in first.inner_text() and "deny" in second.inner_text()
    assert first.bounding_box()["y"] == second.bounding_box()["y"]

    page.get_by_label("All 228").check()
    page.select_option("[name=tag]", label="last day (4)")
    assert listed(page) == worse
    page.fill("[name=search]", "ORDER 1079")
    assert listed(page) == ["ordinary · 1079"]
    page.fill("[name=search]", "no such words")
    assert (listed(page), page.inner_text("#item-count")) == ([], "No item matches.")


def test_an_agents_calls_and_state_can_be_reached_by_keyboard(visit, demo):
    page = visit(demo)
    page.focus("[name=search]")
    page.keyboard.type("one-of-two-lost")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    system = page.locator(".systems > div").first
    system.wait_for()
    assert "Trial 0" in system.inner_text()
    assert "order_id" in system.locator(".turns code").first.inner_text()
    assert "refunds" in json.loads(system.locator("h5:text('Final state') + pre").inner_text())
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert "Trial 1" in system.inner_text()


def test_more_items_and_the_status_filter(visit):
    rows = [
        {"item": n, "score": int(n % 5 > 0), "status": "ok" if n % 15 else "truncated"}
        for n in range(45)
    ]
    page = visit(adjudge.report(rows, to="r.html").to)
    assert page.inner_text("#item-count") == "Showing 20 of 45 items"
    page.click("#more")
    page.click("#more")
    assert len(set(listed(page))) == 45 and page.is_hidden("#more")
    page.select_option("[name=status]", label="truncated (3)")
    assert listed(page) == ["0", "15", "30"]


def test_a_chart_is_saved_in_light_colours_from_a_dark_page(visit, demo):
    page = visit(demo, color_scheme="dark")
    figure = page.locator("#differences figure").first
    ground = figure.locator("rect").first.evaluate("rect => getComputedStyle(rect).fill")
    assert ground == page.evaluate(
        "getComputedStyle(document.querySelector('header')).backgroundColor"
    )
    assert ground != "rgb(255, 255, 255)"
    saved = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            figure.get_by_text(kind, exact=True).click()
        saved[kind] = download.value.path().read_bytes()
    svg = ElementTree.fromstring(saved["SVG"])
    assert svg[0].get("fill") == "#ffffff" and "exceptions" in "".join(svg.itertext())
    assert saved["PNG"][1:4] == b"PNG"
    assert struct.unpack(">I", saved["PNG"][16:20])[0] == 4 * int(svg.get("width"))


@pytest.mark.parametrize("width", [360, 1000])
def test_no_label_covers_another_and_nothing_scrolls_sideways(visit, width):
    rows = [
        {
            "system": f"some-laboratory/Model-With-A-Long-Name-{system}B-Instruct",
            "item": item,
            "score": int((item * 7 + trial * 3) % 13 < 4 + system // 2),
            "cost": 0.001 + system // 3 / 5000,
            "depth": item % 12 * 9,
            "length": 1000 * 2 ** (item // 12),
            "age": ("public", "fresh")[item % 2],
        }
        for system in range(7)
        for item in range(36)
        for trial in range(9)
    ]
    page = visit(adjudge.report(rows, to="r.html").to, viewport={"width": width, "height": 800})
    assert page.locator("section").count() == 9
    open_first(page).wait_for()
    assert page.evaluate(CLASHES) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


def markup(field):
    return f"</script></title></svg><x-{field}>&amp;\"'{{{{7*7}}}}"


def assert_is_text(page, fields):
    assert page.evaluate("[...document.all].filter((e) => e.localName.startsWith('x-'))") == []
    text = page.text_content("body")
    assert [field for field in fields if markup(field) not in text] == []


def test_markup_in_a_table_and_a_plan_stays_text(visit):
    with Path("<x-file>.csv").open("w", newline="") as file:
        table = csv.writer(file)
        texts = ["input", "target", "response", "answer", "note"]
        table.writerow(["system", "item", "score", markup("tag"), *texts])
        for score, system in enumerate(("new", "old")):
            for n in range(8):
                start = [
                    markup(system),
                    markup("item") + str(n),
                    score,
                    markup("value") + "ab"[n % 2],
                ]
                table.writerow([*start, *map(markup, texts)])
    old, new, suite, gate = (json.dumps(markup(one)) for one in ("old", "new", "suite", "gate"))
    Path("<x-plan>.toml").write_text(
        f"baseline = {old}\ncandidate = {new}\n[suites.{suite}]\nresults = '<x-file>.csv'\n"
        f"[[gates]]\nname = {gate}\nsuite = {suite}\nno_worse_than = 0.1\n"
    )
    fields = ["old", "new", "item", "tag", "value", *texts]
    for report, more in (
        (adjudge.report("<x-file>.csv", to="r.html").to, []),
        (adjudge.gate("<x-plan>.toml").report, ["suite", "gate"]),
    ):
        page = visit(report)
        open_first(page).wait_for()
        assert_is_text(page, fields + more)
        assert markup("new") in page.title()
        assert markup("value") in "".join(page.locator("svg").all_text_contents())


def test_markup_from_an_agent_stays_text(visit):
    Path("agent.py").write_text(
        "from adjudge import Item, TrajectorySuite\n"
        "class Shelf:\n"
        "    def __init__(self, item): pass\n"
        "    def tools(self): return [self.keep]\n"
        "    def state(self): return {'<x-key>': 1}\n"
        "    def keep(self, text: str) -> str:\n"
        "        'Keeps a text.'\n"
        f"        return {markup('result')!r}\n"
        f"tasks = [Item('t', {markup('task')!r}, extra={{'expected': {{}}}})]\n"
        "suite = TrajectorySuite('s', tasks, environment=Shelf)\n"
    )
    calls = [
        {"id": "1", "type": "function", "function": {"name": "keep", "arguments": '{"text": ""}'}},
        {
            "id": "2",
            "type": "function",
            "function": {"name": markup("tool"), "arguments": markup("arguments")},
        },
    ]

    def respond(body):
        if body["messages"][-1]["role"] == "tool":
            return completion(markup("reply"))
        return completion(None, "tool_calls", tool_calls=calls)

    with scripted(respond) as server:
        model = adjudge.Model("openai/m", base_url=server.url)
        run = adjudge.run("agent.py:suite", model=model, system_prompt=markup("prompt"), out="run")
    page = visit(adjudge.report(run, to="r.html").to)
    assert "<x-key>" in open_first(page).inner_text()
    assert_is_text(page, ["task", "tool", "arguments", "result", "reply", "prompt"])


def test_the_judges_reasons_show_in_both_orders_as_text(visit):
    Path("judge.py").write_text(f"def first(prompt):\n    return {markup('reason')!r} + ' [[A]]'\n")
    answers = [{"system": s, "item": 1, "input": "Hello?", "response": s} for s in ("old", "new")]
    adjudge.judge(answers, model="judge.py:first", out="judged")
    assert cli("report", "judged", "--to", "r.html").status == 0
    page = visit("r.html")
    text = open_first(page).inner_text()
    assert "A is old, B is new" in text and "A is new, B is old" in text
    assert_is_text(page, ["reason"])


def test_the_policy_stops_a_request(browser, demo):
    page = browser.new_page()
    page.goto(Path(demo).as_uri())
    with scripted(lambda body: b"") as server:
        outcome = page.evaluate(
            "(url) => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'stopped')", server.url
        )
    page.close()
    assert (outcome, server.requests) == ("stopped", [])
