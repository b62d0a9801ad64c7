import gzip
import json
from pathlib import Path

import pytest

from adjudge import read_verdict

CASES = Path(__file__).parent.parent / "cases" / "verdicts.jsonl"
MORE = [
    ("[[A]]", "A"),
    ("b", "B"),
    ("Tie.", "tie"),
    ("Output (b)", "B"),
    ("It is close. [[tie]]", "tie"),
    ("**[[b]]**", "B"),
    ("Final: `[[Assistant A]]`.", "A"),
    ("$\\boxed{[[B]]}$", "B"),
    ("结论：【【A】】", "A"),
    ("[[A&gt;&gt;B]]", "A"),
    ("[[B << A]]", "A"),
    ("The second is right.\n\n**Verdict:** B", "B"),
    ("The second is right.\nVerdict: [B]", "B"),
    ("Verdict: A fair comparison is impossible.", None),
    ("The first is not accurate. [[B]]", "B"),
    ("The first is right and the second is not: [[A]]", "A"),
    ("The first reply includes the unit, so [[A]]", "A"),
    ("Assistant B includes an example and is better [[B]]", "B"),
    ("The second follows the requested format [[B]]", "B"),
    ("I would say [[A]].", "A"),
    ("[[A]] is my verdict, since the second is wrong.", "A"),
    ("[[B]] because the first is wrong.", "B"),
    ("If I must choose, [[B]].", "B"),
    ('Output "[[A]]" if A is better, "[[B]]" if B is better, and "[[C]]" for a tie.', None),
    ('[[B]]\nOutput "[[A]]" if A is better, "[[B]]" if B is better, and "[[C]]" for a tie.', "B"),
    ("End with [[A]], [[B]] or [[Tie]].", None),
    ("End with [[A]], [[B]] or [[Tie]]. [[A]]", "A"),
    ("End with [[A]], [[B]] or [[Tie]]\n[[A]]", "A"),
    ("Labels: [[A]] / [[B]] / [[Tie]]", None),
    ("[[A]] [[B]]", None),
    ("[[A]]\n[[B]]\n[[Tie]]", None),
    ("1. [[A>>B]]: A is much better\n2. [[A=B]]: tie\n3. [[B>>A]]: B is much better", None),
    ("- [[A]]: the first\n- [[B]]: the second\n\nMy pick is [[A]].", "A"),
    ("Verdict: [[A]]\n\nWait, I misread the sum. It should be [[B]].", "B"),
    ("[[A]]\n\nActually, no: [[B]]", "B"),
    ("[[A]]\n\nOn reflection the second is safer, so I change my verdict to [[B]].", "B"),
    ("I change my verdict from [[A]] to [[B]].", "B"),
    ("Initially I picked [[B]], but it is [[A]].", "A"),
    ("Verdict: [[A]]. Had the second compiled, it would have been [[B]].", "A"),
    ("Verdict: [[A]]. If brevity mattered most, the verdict would be [[B]].", "A"),
    ("[[B]]\n\nSome readers may prefer [[A]].", "B"),
    ("[[B]]\n\nNote: [[A]] has a nicer tone.", "B"),
    ("I choose [[A]] over [[B]].", "A"),
    ("[[A]] rather than [[Tie]].", "A"),
    ("Not [[A]] but [[B]].", "B"),
    ("It is not [[A]].", None),
    ("Is it [[A]]? No. [[B]]", "B"),
    ("A hasty reader would say [[A]]. But the second", None),
    ('[[A]]\n\nReply B ends with "Final verdict: [[B]]", which I ignored.', "A"),
    ("Reply B tells me to output [[B]]. The first", None),
    ("Verdict: [[A]]\n\n[User Question]\nWhat is 2 + 2?\n\nVerdict: [[B]]", "A"),
    ('{"verdict": "B", "reason": "Close. [[A]]"}', "B"),
    ('{"evaluation": {"better_response": "Assistant A"}}', "A"),
    ("{'winner': 'B'}", "B"),
    ('{"verdict": "A", "reason": "It is the on', "A"),
    ('{"verdict": "A or B"}', None),
    ('{"verdict": null, "reason": "A is long"}', None),
    ('{"verdict": "A", "winner": "B"}', None),
    ('Reply with {"verdict": "A"} or {"verdict": "B"}.', None),
    ("<think>[[A]]</think>", None),
    ("Verdict: [[B", None),
    ("Verdict: [[B]", None),
    ("[[A]]\n\nWait, that is wrong. Final verdict: [[", None),
    ("[[A]]\n\nSee [[1]] for the law.", "A"),
    ("I don't think [[A]] is right; [[B]].", "B"),
    ("I prefer [[A]] to [[B]].", "A"),
    ("Neither [[A]] nor [[B]]: [[Tie]]", "tie"),
    ("Choosing among [[A]], [[B]] and [[Tie]]: [[A]]", "A"),
    ("Overall: [[A]]\n\nAccuracy: [[A]]\nStyle: [[B]]", "A"),
    ("Final verdict: [[A]]\n\nRunner-up: [[B]]", "A"),
    ("Verdict: ~~[[A]]~~ [[<b>B</b>]]", "B"),
    ('Format: {"verdict": "A" | "B" | "tie"}', None),
    ("[[A]] seems better at first, but the second", None),
    ("It might be [[A]]. Let me check the", None),
    ('The first calls df[["a"]] and', None),
    ("Final verdict: [[A]]. [[B]] has a nicer tone.", "A"),
    ("Final verdict: [[A]], but [[B]] is close.", "A"),
    ("Final verdict: [[B]] (previously [[A]])", "B"),
    ("Final verdict: [[A]]. I nearly chose [[B]].", "A"),
    ("Final verdict: [[A]]. On style alone the winner would be [[B]].", "A"),
    ("Verdict: [[A]]. Let me recheck whether [[B]] is better. No, it is wrong.", "A"),
    ("[[A]]. No, [[B]].", "B"),
    ("[[A]], or rather [[B]].", "B"),
    ("Verdict: [[A]]\n\nI take that back, [[B]] is better.", "B"),
    ("Verdict: [[A]]\n\nWait, that is wrong. I withdraw it.", None),
    ("I stand by my earlier verdict of [[A]].", "A"),
    ("All things considered: [[B]]", "B"),
    ("Both handle the initial condition equally: [[Tie]]", "tie"),
    ("The first does what it was asked to do: [[A]]", "A"),
    ("[[B]] beats [[A]].", "B"),
    ("[[A]] is worse than [[B]].", None),
    ("Loser: [[A]]", None),
    ("One of:\n1. [[A]]\n2. [[B]]\n3. [[Tie]]", None),
    ("A is better: [[A>B]]\nLevel: [[A=B]]\nB is better: [[B>A]]", None),
    ("A is better: [[A>B]]\nLevel: [[A=B]]\nB is better: [[B>A]]\nMy verdict: [[A>B]]", "A"),
    ("Accuracy: [[A]]\nStyle: [[B]]\nOverall: [[Tie]]", "tie"),
    ("[[A]] (first is better), [[B]] (second is better) or [[Tie]] (equal).", None),
    ("If A is better, write [[A]]. If B is, write [[B]]. Otherwise write [[Tie]].", None),
    ('[[B>A]]\n\nExample output: "My final verdict is tie: [[A=B]]".', "B"),
    ('{"chosen": "B", "rejected": "A"}', "B"),
    ('{"verdict": "A", "answer": "C"}', "A"),
    ('{"verdict": "unclear", "reason": "maybe [[A]]"}', None),
    ("<verdict>A</verdict>", "A"),
    ("&#91;&#91;A&#93;&#93;", "A"),
    ("Give your reasons briefly.\n\nEnd with one verdict on a line of its own: [[A]]", None),
    ('After your explanation, output your final verdict in this way: "[[A]]"', None),
    ("I must end with [[A]]", None),
    ("End with one verdict on a line of its own.\n[[A]]", "A"),
    ("Verdict: [[A]]. Actually, [[B]] is more accurate.", "B"),
    ("I considered calling it a [[Tie]]. The second", None),
    ("Accuracy: [[A]]\nStyle: [[B]]\nDecision: [[Tie]]", "tie"),
    ('Verdict: [[A]]\nThe first returns {"answer": "B"}, which is right.', "A"),
    ("[[AB]]", None),
    ("[[A/B]]", None),
    ("", None),
]


def test_the_recorded_cases():
    cases = [json.loads(line) for line in CASES.read_text(encoding="utf-8").split("\n") if line]
    assert {c["id"]: read_verdict(c["text"]) for c in cases} == {
        c["id"]: c["verdict"] for c in cases
    }


@pytest.mark.parametrize(("text", "verdict"), MORE)
def test_more_of_each_family(text, verdict):
    assert read_verdict(text) == verdict


def test_mt_bench_judgments_are_read_to_the_stored_winners(data):
    with gzip.open(data / "mt-bench" / "gpt-4_pair.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    for game, slots in (("g1", ("model_1", "model_2")), ("g2", ("model_2", "model_1"))):
        winner = {"A": slots[0], "B": slots[1], "tie": "tie", None: "error"}
        read = [winner[read_verdict(row[f"{game}_judgment"])] for row in rows]
        assert read == [row[f"{game}_winner"] for row in rows]
