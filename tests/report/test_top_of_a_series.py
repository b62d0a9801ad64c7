"""The top of a report on several runs or checkpoints, and on a judge that failed."""

import csv
import gzip
import json
from pathlib import Path

import pytest

import adjudge


def nightly(*rights, suites=("sums",)):
    """A run a night. Each gets that many of the last suite's 40 items right, and all the others."""
    for suite in suites:
        lines = (f"{at},{suite} {at},{at}" for at in range(40))
        Path(f"{suite}.csv").write_text("\n".join(["id,input,target", *lines]))
    for night, right in enumerate(rights, 1):

        def app(prompt, right=right):
            suite, at = prompt.split()
            return "99" if suite == suites[-1] and int(at) >= right else at

        adjudge.run([f"{suite}.csv" for suite in suites], {"app": app}, out=f"runs/n{night}")
    return adjudge.report("runs", to="r.html")


@pytest.mark.parametrize(
    ("rights", "headline"),
    [
        ((30, 32, 12), "app's latest run (n3) is worse than the run before (n2), by 50.0 points."),
        ((36, 32, 28), "app's latest run (n3) is worse than the first run (n1), by 20.0 points."),
        ((30, 30, 31), "Inconclusive: app's latest run (n3) is 2.5 points ahead, but that could"),
    ],
)
def test_the_top_of_several_runs_is_about_the_latest(rights, headline):
    assert nightly(*rights).headline.startswith(headline)


def test_an_earlier_run_does_not_pass_for_a_latest_that_has_no_score():
    nightly(30, 30, 40)

    def down(prompt):
        raise ConnectionError("down")

    adjudge.run("sums.csv", {"app": down}, out="runs/n4", limit=3)
    headline = adjudge.report("runs", to="r.html").headline
    assert headline == "The latest run (n4) has no score for app on sums."


def test_runs_of_several_suites_have_a_trend_and_name_the_suite_that_fell():
    headline = nightly(30, 32, 12, suites=("law", "sums")).headline
    assert headline.endswith("worse than the run before (n2), by 50.0 points, on sums.")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Score over time" in page and "more than once" not in page.partition("</header>")[0]


def test_checkpoints_with_only_totals_lead_with_their_course(visit, data):
    tasks, averages = ("arc_challenge", "arc_easy", "piqa", "winogrande"), {}
    Path("evals").mkdir()
    for step in (0, 3000, 143000):
        log = json.loads(
            gzip.decompress((data / f"pythia-curve/1.4b_step{step}.json.gz").read_bytes())
        )
        log["results"] = {task: log["results"][task] for task in tasks}
        averages[step] = sum(one["acc"] for one in log["results"].values()) / len(tasks)
        Path(f"evals/{step}.json").write_text(json.dumps(log))
    report = adjudge.report("evals", to="r.html")
    assert report.headline.startswith(
        f"The score (average of 4 suites) went from {averages[0]:.1%}"
    )
    assert f" to {averages[143000]:.1%}" in report.headline
    assert "not-comparable" not in {notice.code for notice in report.notices}
    two = adjudge.report("evals/0.json", "evals/3000.json", to="two.html")
    assert two.headline == "Results of 2 systems for which only totals are known."
    page = visit(report.to)
    assert page.inner_text("header").count("only lm-eval's totals are known") == 1
    assert page.eval_on_selector("#suites .scrolls", "box => box.scrollWidth <= box.clientWidth")


def test_a_long_name_leaves_room_for_the_scores_on_a_phone(visit):
    rows = [
        {"system": system, "suite": f"{'very_long_' * 6}{suite}", "item": f"{suite}{n}", "score": n}
        for system in "ab"
        for suite in "xyz"
        for n in (0, 1)
    ]
    page = visit(adjudge.report(rows, to="r.html").to, viewport={"width": 390, "height": 800})
    assert page.eval_on_selector("#suites .scrolls", "box => box.scrollWidth <= box.clientWidth")


def test_a_judge_that_failed_leads_to_no_items_that_got_better():
    rows = [
        {"system": system, "item": n, "input": f"Question {n}", "response": f"{system} answer"}
        for n in range(40)
        for system in ("old", "new")
    ]

    def likes_new(prompt):
        return "[[A]]" if prompt.index("new answer") < prompt.index("old answer") else "[[B]]"

    adjudge.judge(rows, model=likes_new, out="run")
    assert "that got better" in Path(adjudge.report("run", to="r.html").to).read_text("utf-8")
    adjudge.label("run", to="sheet.csv", limit=40)
    with Path("sheet.csv").open(newline="") as file:
        sheet = [row | {"better (A, B or tie)": "A"} for row in csv.DictReader(file)]
    adjudge.label("run", sheet=sheet)
    page = Path(adjudge.report("run", to="r.html").to).read_text("utf-8")
    assert "failed validation" in page and "that got better" not in page
