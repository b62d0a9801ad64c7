"""The report draws a race."""

import re
from pathlib import Path

import adjudge
from adjudge import Item, Model, Suite

SUITE = Suite("toss", [Item(str(n), str(n), "yes") for n in range(150)], grader="exact")


def always(prompt):
    return "yes"


def often(prompt):
    return "yes" if int(prompt) % 3 else "no"


def never(prompt):
    return "no"


def drawn(models, **options):
    ran = adjudge.run(SUITE, models, out="run", **options)
    adjudge.report("run", to="report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    found = re.search(r'<section id="race".*?</section>', page, re.S)
    return ran, found[0] if found else ""


def test_each_system_has_a_lane_that_says_how_it_ended(visit):
    models = [Model(never, name="<b>never"), Model(always, name="a"), Model(often, name="often")]
    ran, html = drawn(models, until_decided=True)
    assert [drop.system for drop in ran.race.dropped] == ["<b>never", "often"]
    for drop in ran.race.dropped:
        assert f"dropped after {drop.items} items, behind a" in html
    assert f"picked after {ran.race.items} items" in html
    assert "Scores as the items came in" in html
    assert "<b>never" not in html
    page = visit("report.html", viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_dead_heat_picks_nobody_and_a_plain_run_is_no_race():
    models = [Model(always, name=name) for name in "abc"]
    _, html = drawn(models, until_decided=True, limit=20)
    assert "still in the race after 20 items" in html
    assert "picked" not in html
    assert drawn(models, limit=20)[1] == ""
