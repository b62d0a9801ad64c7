"""`export` and `contamination` count a system once, however many suites it ran."""

import adjudge


def test_each_system_is_named_once():
    def suite(name):
        tags = [{"kind": kind} for kind in ("public", "fresh") * 3]
        items = [adjudge.Item(str(n), f"{name} {n}", "1", tags=one) for n, one in enumerate(tags)]
        return adjudge.Suite(name, items, grader="exact")

    systems = {"zero": lambda prompt: "0", "one": lambda prompt: "1"}
    run = adjudge.run([suite("a"), suite("b")], systems, out="card")
    assert adjudge.export(run).systems == ["zero", "one"]
    found = adjudge.contamination(run, split="kind").to_dict()["systems"]
    assert [(one["name"], one["public"]["items"]) for one in found] == [("zero", 6), ("one", 6)]
