"""A real model on real items, against plain transformers. It is downloaded by name, once."""

from pathlib import Path

import pytest

import adjudge
from adjudge.importers.runs import run_attempts
from adjudge.suites.loading import load_suite

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def reference(data, transformers):
    network = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype="float32")
    return network.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(NAME)


def attempts(name, data, options, limit):
    """Each attempt, with the text that was asked."""
    suite = load_suite(name, data=data / name, options=options)
    model = adjudge.Model(f"hf/{NAME}", temperature=0, max_tokens=8, extra={"device": "cpu"})
    assert adjudge.run(suite, model, limit=limit, out="run").exit_status == 0
    prompts = {item.id: suite.messages(item)[0].content for item in suite.items}
    made = [(attempt, prompts[attempt.item]) for attempt in run_attempts(Path("run"))]
    assert len(made) == limit
    return made


def test_mmlu_by_log_likelihood(data, reference):
    network, tokenizer = reference
    letters = tokenizer.encode(" A B C D")
    options = {"style": "loglikelihood", "subject": "world_religions"}
    for attempt, prompt in attempts("mmlu", data, options, 3):
        logits = network(**tokenizer(prompt, return_tensors="pt")).logits[0, -1]
        assert attempt.response == "ABCD"[logits[letters].argmax()]
        assert f"C {logits.log_softmax(-1)[letters[2]]:.4f}"[:6] in attempt.reasoning


def test_gsm8k_through_the_chat_template(data, reference):
    network, tokenizer = reference
    for attempt, prompt in attempts("gsm8k", data, {}, 2):
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
        )
        [tokens] = network.generate(**inputs, do_sample=False, max_new_tokens=8)
        assert attempt.response == tokenizer.decode(tokens[inputs["input_ids"].shape[1] :])
