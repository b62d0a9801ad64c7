"""The report's table of suites, and its scores over time and over checkpoints."""

import re
from pathlib import Path

import pytest

import adjudge
from adjudge.reporting.trends import step_in


def rows(system, suite, right, items=20):
    return [
        {"system": system, "suite": suite, "item": f"{suite}{at}", "score": int(at < right)}
        for at in range(items)
    ]


def section(anchor, *sources):
    """Its HTML, or "" if the report has none."""
    adjudge.report(*sources, to="report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    found = re.search(rf'<section id="{anchor}".*?</section>', page, re.S)
    return found[0] if found else ""


def scores_in(html):
    return re.findall(r"<td[^>]*>([\d.]+)% <span>\[", html)


def test_several_suites_get_a_table_with_the_best_in_bold(visit):
    table = [*rows("<a>", "law", 20), *rows("b", "law", 4)]
    table += [*rows("<a>", "maths", 10), *rows("b", "maths", 11)]
    assert scores_in(section("suites", table)) == ["100.0", "20.0", "50.0", "55.0", "75.0", "37.5"]
    page = visit("report.html", viewport={"width": 360, "height": 700})
    bold = page.eval_on_selector_all(
        "#suites td",
        "cells => cells.filter(c => getComputedStyle(c).fontWeight >= 600).map(c => c.innerText)",
    )
    assert [text.split("%")[0] for text in bold] == ["100.0", "50.0", "55.0", "75.0"]
    assert "<a>" in page.inner_text("#suites")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_one_suite_and_unnumbered_systems_get_neither_section():
    table = [row for size in (1, 7, 70) for row in rows(f"model-{size}b", "law", 10)]
    assert section("suites", table) == section("trend", table) == ""


def test_checkpoints_are_drawn_in_the_order_of_their_steps():
    table = [row for step in (1000, 2, 30) for row in rows(f"m@step{step}", "law", len(str(step)))]
    table += [row for step in (1000, 2, 30) for row in rows(f"m@step{step}", "maths", 10)]
    html = section("trend", table)
    assert "Score over checkpoints" in html
    assert scores_in(html) == ["5.0", "10.0", "20.0", *["50.0"] * 3, "27.5", "30.0", "35.0"]


def test_runs_are_drawn_in_the_order_in_which_they_were_made():
    lines = [f"{at},what is {at}?,{target}" for at, target in enumerate("1223333333")]
    Path("items.csv").write_text("\n".join(["id,input,target", *lines]))
    for out, reply in {"c": "2", "a": "3", "b": "1"}.items():
        adjudge.run("items.csv", {"app": lambda prompt, reply=reply: reply}, out=f"runs/{out}")
    html = section("trend", "runs")
    assert scores_in(html) == ["20.0", "70.0", "10.0"]
    assert "the items are not the same" not in html
    adjudge.run("items.csv", {"app": lambda prompt: "1"}, out="runs/d", limit=5)
    assert "the items are not the same" in section("trend", "runs")


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("pythia-1.4b@step143000", ("pythia-1.4b@stepN", 143000)),
        ("out/checkpoint-500", ("out/checkpoint-N", 500)),
        ("OLMo-7B-step1000-tokens4B", ("OLMo-7B-stepN", 1000)),
        ("tiny-50k-steps", ("tiny-N-steps", 50000)),
        ("epoch1_step20", ("epochN_stepN", 20)),
        ("qwen-2.5-72b", None),
        ("jupiter-3", None),
    ],
)
def test_a_step_is_a_number_beside_a_word_for_one(name, found):
    assert step_in(name) == found
