"""Labels correct a win rate, and validate a judge, only as a random sample of the answers."""

import csv
import itertools
import random
import re
from pathlib import Path

import adjudge

from support.command import cli

PROMPTS = 80
VERDICT = "better (A, B or tie)"
_random = random.Random(0)
OLD = [_random.random() for _ in range(PROMPTS)]
NEW = [_random.random() + 0.4 for _ in range(PROMPTS)]
# Three answers in four become worthless, and padded.
WORSE = [quality if n % 4 == 0 else -1.0 for n, quality in enumerate(NEW)]
_sheets = itertools.count()


def rows(new=NEW, prompts=range(PROMPTS)):
    return [
        {"system": system, "item": n, "input": f"Question {n}.", "response": f"q={own[n]:.4f}"}
        for n in prompts
        for system, own in (("old", OLD), ("new", new))
    ]


def qualities(text):
    return [float(found) for found in re.findall(r"q=(-?\d\.\d+)", text)]


def fooled_by_padding(prompt):
    a, b = (9 if quality < 0 else quality for quality in qualities(prompt))
    return "[[A]]" if a > b else "[[B]]"


def judged(out, answers, **options):
    return adjudge.judge(answers, model=fooled_by_padding, out=out, **options)


def filled(run, limit):
    adjudge.label(run, to=(name := f"{next(_sheets)}.csv"), limit=limit)
    with Path(name).open(newline="") as file:
        sheet = list(csv.DictReader(file))
    for row in sheet:
        a, b = qualities(row["answer A"] + " " + row["answer B"])
        row[VERDICT] = "A" if a > b else "B"
    return sheet


def label(run, limit):
    return adjudge.label(run, sheet=filled(run, limit))


def codes(summary):
    return {notice.code for notice in summary.notices}


def test_labels_of_the_unchanged_answers_do_not_pass_a_candidate_that_got_worse():
    judged("v1", rows())
    label("v1", 80)
    worse = judged("v2", rows(WORSE))
    assert worse.judges[0].kappa.value == 1
    assert (worse.judge.standing, worse.win_rate.corrected) == ("unchecked", None)
    assert "labels-not-random" in codes(worse) & codes(adjudge.audit("v2"))
    plan = {"suites": {"chat": {"results": "v2"}}, "gates": [{"suite": "chat", "at_least": 0.5}]}
    assert not adjudge.gate(plan, out="gate")

    # Handing out the missing cases is not yet labelling them.
    sheet = filled("v2", 80)
    assert judged("v2", rows(WORSE)).win_rate.corrected is None
    done = adjudge.label("v2", sheet=sheet)
    truth = sum(new > old for old, new in zip(OLD, WORSE, strict=True)) / PROMPTS
    assert done.judge.corrected.low < truth < done.judge.corrected.high
    assert (done.judge.standing, codes(done)) == ("failed", set())


def test_labels_of_a_part_of_the_prompts_do_not_correct_the_whole():
    judged("v1", rows(prompts=range(30)))
    label("v1", 30)
    grown = judged("v1", rows())
    assert (grown.win_rate.corrected, "labels-not-random" in codes(grown)) == (None, True)


def test_labels_from_another_seed_or_limit_are_still_a_random_sample():
    judged("v1", rows(), limit=50, seed=3)
    label("v1", 40)
    whole = judged("v2", rows())
    assert (whole.win_rate.labels, whole.win_rate.corrected.method) == (40, "PPI++")
    assert not codes(label("v2", 10)) & {"labels-not-random", "skipped-labels"}


def test_cases_passed_over_are_named_wherever_the_win_rate_is():
    judged("v1", rows(prompts=range(30)))
    adjudge.label("v1", sheet=filled("v1", 25)[::2])
    again = judged("v1", rows(prompts=range(30)))
    assert again.win_rate.labels == 13
    assert "skipped-labels" in codes(again) & codes(adjudge.compare("v1"))


def test_an_unchanged_judge_keeps_all_its_labels_in_a_new_folder_and_a_new_prompt_does_not():
    judged("v1", rows(), limit=40)
    label("v1", 40)
    (same,) = judged("v2", rows(), limit=40, baseline="new").judges
    assert (same.labelled, same.set_aside) == (40, 0)
    prompt = "{input} {answer_a} {answer_b}"
    reworded = judged("v2", rows(), limit=40, baseline="new", prompt=prompt, refresh=True)
    assert reworded.judges[0].set_aside > 10
    assert "from the labels alone" in cli("label", "v2", "--limit", "40").out


def test_a_judge_that_changed_unseen_is_not_the_same_judge():
    def from_a_file(prompt):
        return fooled_by_padding(prompt) if Path("tuned").exists() else "[[A]]"

    adjudge.judge(rows(), model=from_a_file, out="v1", limit=20)
    label("v1", 20)
    Path("tuned").touch()
    assert adjudge.judge(rows(), model=from_a_file, out="v2", limit=20).judges[0].set_aside > 5


def test_a_sheet_is_read_into_a_distant_run_with_the_other_baseline():
    judged("v1", rows(), limit=20)
    judged("far/v2", rows(), limit=20, baseline="new")
    adjudge.label("far/v2", sheet=filled("v1", 20))
    assert adjudge.audit("far/v2").judges[0].agreement == 1


def test_a_system_is_not_said_to_have_failed_when_its_judge_gave_no_verdict():
    def silent_once(prompt):
        return "Hmm." if "Question 0." in prompt else "[[Tie]]"

    shown = str(adjudge.judge(rows(prompts=range(4)), model=silent_once, out="v1"))
    assert "new: there is no verdict on 1 of 4 answers." in shown
    assert "1 failed" not in shown
