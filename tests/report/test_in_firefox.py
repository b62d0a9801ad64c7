import struct
from pathlib import Path
from xml.etree import ElementTree


def test_the_item_browser_filters_searches_and_remembers(firefox, demo):
    firefox.send("Navigate", url=Path(demo).as_uri())
    assert firefox.texts("#filters:not([hidden]) .chip")[0] == "All 228"
    firefox.click(".gate a")
    assert firefox.texts(".item .id") == [f"ordinary · {n}" for n in (1029, 1079, 1129, 1179)]
    firefox.type("[name=search]", "1079 DENY")
    firefox.send("Refresh")
    assert firefox.texts(".item .id") == ["ordinary · 1079"]
    assert firefox.texts(".chip")[0] == "All 1"
    firefox.click(".item > summary")
    assert set(firefox.texts(".item-body mark")) == {"1079", "deny"}
    firefox.send("Back")
    assert len(firefox.texts("#item-list:has(.item + .item) .item")) == 20


def test_a_chart_is_saved(firefox, demo):
    firefox.send("Navigate", url=Path(demo).as_uri())
    firefox.click("#differences [data-format=svg]")
    svg = ElementTree.fromstring(firefox.saved("b-against-a-by-suite.svg"))
    text = "".join(svg.itertext())
    assert text.startswith("B against A, by suite") and "95% interval" in text
    firefox.click("#differences [data-format=png]")
    png = firefox.saved("b-against-a-by-suite.png")
    assert struct.unpack(">II", png[16:24]) == (
        4 * int(svg.get("width")),
        4 * int(svg.get("height")),
    )
    assert len(png) > 50_000  # An empty picture of that size takes less.
