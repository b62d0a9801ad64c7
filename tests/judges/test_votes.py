import csv
from pathlib import Path

import evalica
import numpy as np
import pytest

from support.command import cli


def test_bradley_terry_agrees_with_evalica(data):
    path = data / "llmfao" / "crowd-comparisons.csv"
    rows = list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
    winners = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    left, right = ([row[side] for row in rows] for side in ("left", "right"))
    fitted = evalica.bradley_terry(
        left, right, [winners[r["winner"]] for r in rows], tolerance=1e-10
    )
    theirs = np.log(fitted.scores) - np.log(fitted.scores).mean()
    found = cli("rank", path, "--json").json
    ours = {entry["name"]: entry["score"]["value"] for entry in found["ranking"]}
    assert ours == pytest.approx(theirs.to_dict(), abs=1e-5)
    assert (found["votes"], found["prompts"]) == (8931, len({row["prompt"] for row in rows}))
    assert all(e["rank_low"] <= e["rank"] <= e["rank_high"] for e in found["ranking"])


def ranked(text, *flags):
    Path("votes.csv").write_text("model_a,model_b,winner\n" + text)
    return cli("rank", "votes.csv", *flags)


def test_every_spelling_of_a_winner():
    found = ranked("p,q,model_a\nq,p,p\nq,p,B\np,q,tie (bothbad)\np,q,right\np,q,\n", "--json").json
    first, second = found["ranking"]
    assert first["name"] == "p"
    assert first["score"]["value"] - second["score"]["value"] == pytest.approx(np.log(3.5 / 1.5))
    assert found["warnings"] == ["left out 1 vote with no verdict"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("p,q,tie\nq,r,tie\ns,t,tie\n", "'s', 't' never met the other systems"),
        ("p,q,tie\nq,r,tie\ns,p,A\n", "'s' never lost"),
        ("p,q,tie\nq,r,tie\ns,p,B\n", "'s' never won"),
        ("p,q,r\n", "row 2: the winner is 'r'"),
        ("B,A,A\n", "could be a side or a system"),
    ],
)
def test_votes_that_cannot_be_ranked(text, cause):
    ended = ranked(text)
    assert ended.status == 2
    assert cause in ended.err
