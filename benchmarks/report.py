"""Time and size of the report on MMLU's items and two systems, and the wait for a filter."""

import csv
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from harness import ADJUDGE, CHECKOUT, DATA, measure, parser
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(CHECKOUT / "tests"))
from support.browsers import launch_chromium

# Milliseconds from each change of a filter until the list is laid out again.
WAITS = """() => {
  const form = document.getElementById("filters");
  const changes = [["kind", "regressed"], ["kind", ""], ["search", "e"], ["search", "enzyme"],
                   ["search", "no such xyzzy"], ["search", ""]];
  return changes.map(([name, value]) => {
    const started = performance.now();
    form.elements[name].value = value;
    form.dispatchEvent(new Event("input"));
    document.body.getBoundingClientRect();
    return performance.now() - started;
  });
}"""


def write_answers(path, words, subjects):
    """Each reply is `words` words drawn from the questions, which packs worse than prose does."""
    rng, items = random.Random(0), []
    for file in sorted((DATA / "mmlu" / "test").glob("*_test.csv"))[:subjects]:
        with file.open(encoding="utf-8", newline="") as rows:
            subject = file.name.removesuffix("_test.csv")
            items += [(f"{subject}/{n}", row[0], row[-1]) for n, row in enumerate(csv.reader(rows))]
    pool = [word for _, question, _ in items for word in question.split() if word.isalpha()]
    with path.open("w") as file:
        for item, _, key in items:
            hardness = rng.random()
            for system, skill in (("old", 0.70), ("new", 0.72)):
                letter = key if hardness + rng.gauss(0, 0.1) < skill else "AB"[key == "A"]
                reply = f"{' '.join(rng.choices(pool, k=words))}.\nThe answer is ({letter})."
                print(json.dumps({"system": system, "item": item, "response": reply}), file=file)


def in_browser(report):
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        page = browser.new_page()
        page.goto(report.as_uri())
        page.wait_for_selector(".item")
        ready = page.evaluate("performance.now()") / 1000
        page.wait_for_timeout(2000)  # A reader's first look at the page.
        return (
            f"opens in {ready:.1f} s; the slowest filter takes {max(page.evaluate(WAITS)):.0f} ms"
        )


def main():
    quick = parser(__doc__).parse_args().quick
    for words in (60,) if quick else (0, 60, 400):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_answers(folder / "answers.jsonl", words, 5 if quick else None)
            grade = ["grade", "mmlu", "answers.jsonl", "--data", DATA / "mmlu", "--out", "run"]
            measure([*ADJUDGE, *grade], folder)
            floor = measure([*ADJUDGE, "compare", "run"], folder)
            built = measure([*ADJUDGE, "report", "run", "--to", "report.html", "--json"], folder)
            summary, report = json.loads(built.output), folder / "report.html"
            print(
                f"replies of {words} words: built in {built.wall:.1f} s ({built.cpu:.1f} s of CPU, "
                f"{built.cpu / floor.cpu:.1f}x compare's), {report.stat().st_size / 1e6:.1f} MB, "
                f"{summary['items']:,} items listed and {summary['items_left_out']:,} left out"
            )
            print("  " + (in_browser(report) if shutil.which("chromium") else "no chromium"))


if __name__ == "__main__":
    main()
