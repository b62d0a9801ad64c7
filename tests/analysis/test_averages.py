"""`average=`: the unweighted mean over a tag's values, or over suites."""

import csv
from math import sqrt

import numpy as np
import pytest

import adjudge
from adjudge.core.errors import InputError


def rows(system, group, scores, tag="subject", **more):
    return [
        {"system": system, "item": f"{group}{at}", tag: group, "score": score, **more}
        for at, score in enumerate(scores)
    ]


def right(count, of):
    return [1] * count + [0] * (of - count)


def written(path, table):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    return path


def codes(summary):
    return {notice.code for notice in summary.notices}


def test_each_value_weighs_the_same_and_only_noise_within_them_counts():
    table = rows("a", "law", right(900, 1000)) + rows("a", "art", right(80, 400))
    mean = adjudge.score(table, average="subject")["a"].metrics["mean"]
    error = sqrt(0.9 * 0.1 / 1000 + 0.2 * 0.8 / 400) / 2
    assert mean.value == pytest.approx(0.55)
    assert (mean.high - mean.low) / 2 == pytest.approx(1.96 * error, rel=0.02)


def test_the_average_can_reverse_the_pooled_verdict():
    table = rows("a", "big", right(1200, 2000)) + rows("a", "small", right(20, 100))
    table += rows("b", "big", right(1050, 2000)) + rows("b", "small", right(70, 100))
    assert adjudge.compare(table).comparison.verdict == "worse"
    found = adjudge.compare(table, average="subject").comparison
    error = sqrt(0.075 * 0.925 / 2000 + 0.5 * 0.5 / 100) / 2
    assert found.verdict == "better"
    assert (found.baseline_score, found.candidate_score) == pytest.approx((0.4, 0.6125))
    assert found.difference.value == pytest.approx(0.2125)
    assert found.difference.high - found.difference.low == pytest.approx(3.92 * error, rel=0.06)
    ranking = adjudge.rank(table, average="subject").ranking
    assert [(one.name, one.rank_low, one.rank_high, one.beats) for one in ranking] == [
        ("b", 1, 1, ("a",)),
        ("a", 2, 2, ()),
    ]


def test_a_problem_asked_in_every_language_counts_once():
    scores = right(150, 250)
    table = [
        {"system": "a", "item": f"{language}{at}", "cluster": at, "lang": language, "score": score}
        for language in "abcdefghijk"
        for at, score in enumerate(scores)
    ]
    mean = adjudge.score(table, average="lang")["a"].metrics["mean"]
    alone = adjudge.stats.mean(scores)
    assert (mean.low, mean.high) == pytest.approx((alone.low, alone.high), abs=0.002)


def test_suites_in_separate_files_are_joined_by_system(tmp_path):
    def suite(name, **scores):
        table = [
            {"model": system, "suite": name, "id": at, "score": score}
            for system, own in scores.items()
            for at, score in enumerate(own)
        ]
        return written(tmp_path / f"{name}.csv", table)

    files = [
        suite("aime", a=right(3, 30), b=right(15, 30), c=right(30, 30)),
        suite("gsm", a=right(400, 500), b=right(450, 500)),
    ]
    assert "several-suites" in codes(adjudge.score(*files))
    board = adjudge.score(*files, average="suite")
    assert board["a"].metrics["mean"].value == pytest.approx(0.45)
    assert [(part.name, part.items) for part in board["a"].slices] == [("aime", 30), ("gsm", 500)]
    assert (board["c"].metrics, board["c"].lacks) == ({}, ["gsm"])
    assert board["c"].slices[0].metrics["mean"].value == 1
    assert "missing-groups" in codes(board)
    ranking = adjudge.rank(*files, average="suite").ranking
    assert [(one.name, one.rank_low, one.rank_high) for one in ranking] == [
        ("b", 1, 2),
        ("a", 2, 3),
    ]


def test_a_group_in_which_every_attempt_failed_leaves_only_the_best_and_worst_case():
    table = rows("a", "law", right(8, 10)) + rows("a", "art", [None] * 4)
    found = adjudge.score(table, average="subject")["a"]
    assert "mean" not in found.metrics
    assert (found.allowed["mean"].worst, found.allowed["mean"].best) == pytest.approx((0.4, 0.9))


def test_systems_that_share_no_item_of_one_group_are_not_compared():
    table = rows("a", "law", right(8, 10)) + rows("b", "law", right(5, 10))
    table += rows("a", "art", right(3, 6))[:3] + rows("b", "art", right(3, 6))[3:]
    with pytest.raises(InputError, match="no item in common in the subject art"):
        adjudge.compare(table, average="subject")


def test_pass_at_k_is_averaged_too():
    table = [
        {"system": "a", "item": item, "trial": trial, "subject": item[0], "score": score}
        for item, own in {
            "x1": [1, 0],
            "x2": [0, 0],
            "y1": [1, 1],
            "y2": [0, 1],
            "y3": [1, 0],
        }.items()
        for trial, score in enumerate(own)
    ]
    metrics = adjudge.score(table, metrics=["pass@2", "bayes"], average="subject")["a"].metrics
    assert metrics["pass@2"].value == pytest.approx(0.75)
    assert metrics["bayes"].value == pytest.approx(np.mean([3 / 8, 7 / 12]))


def test_the_model_card_has_the_published_averages(data):
    folders = sorted((data / "chat-model-card").glob("qwen*"))
    board = adjudge.score(*folders, average="suite")
    found = {system.name: round(100 * system.metrics["mean"].value, 2) for system in board.systems}
    assert found == {"qwen_2_5_7b": 75.53, "qwen_2_5_32b": 84.19, "qwen_2_5_72b": 85.26}
