import gzip
import json

import adjudge


def test_every_wrong_database_is_traced_to_an_action(data):
    rows = json.loads(gzip.decompress((data / "tau-bench/gpt-4o-airline.json.gz").read_bytes()))
    listing = adjudge.show(data / "tau-bench", limit=50)
    shown = {(item.id, trial.trial): trial for item in listing.items for trial in item.trials}
    failed = [row for row in rows if row["reward"] == 0]
    assert len(failed) == 116
    for row in failed:
        trial, graded = shown[str(row["task_id"]), row["trial"]], row["info"]["reward_info"]
        if graded is None:
            assert "cut off" in trial.note
        elif "r_actions" in graded["info"]:
            assert any(action["matters"] for action in trial.metadata["actions"])
        else:
            assert trial.note
    assert all(trial.note is None for trial in shown.values() if trial.score)
