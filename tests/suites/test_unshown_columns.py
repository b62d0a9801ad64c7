import adjudge

ITEMS = [{"question": "How many?", "Context": "There are 3 hens.", "answer": "3"}]


def test_a_passage_that_the_model_never_saw_brings_a_warning():
    bare = adjudge.run(ITEMS, lambda prompt: prompt, out="bare")
    shown = adjudge.run(ITEMS, lambda prompt: prompt, prompt="{Context}\n{input}", out="shown")
    assert ["not shown" in " ".join(run.warnings) for run in (bare, shown)] == [True, False]
