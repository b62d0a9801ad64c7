"""Tiny models with random weights, which read and write text one byte at a time."""

import asyncio
import os
from importlib.util import find_spec

import pytest

from adjudge import Model
from adjudge.providers.registry import find_provider

CHAT = (
    "{% for m in messages %}<{{ m.role }}>{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
SIZES = {"vocab_size": 258, "hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.3}
ATTENTION = {"num_attention_heads": 2, "num_key_value_heads": 1, "intermediate_size": 48}
ARCHITECTURES = {
    "llama": {**ATTENTION, "max_position_embeddings": 512},
    "gpt2": {"n_head": 2, "n_positions": 512},
    "mistral": {**ATTENTION, "sliding_window": 8},
    "mamba": {"state_size": 4},
    "bloom": {"n_head": 2},
}


@pytest.fixture(scope="session")
def transformers():
    if not (find_spec("torch") and find_spec("transformers")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs torch and transformers: pip install '.[hf]'")
    import torch
    import transformers

    torch.set_num_threads(1)
    return transformers


@pytest.fixture(scope="session")
def save(transformers):
    """Writes a checkpoint, and returns its network and tokenizer."""
    import tokenizers
    import torch

    def save(folder, architecture="llama", template=CHAT, seed=0):
        level = tokenizers.pre_tokenizers.ByteLevel
        names = [*sorted(level.alphabet()), "<|end|>", "<|start|>"]
        bytewise = tokenizers.Tokenizer(
            tokenizers.models.BPE({name: number for number, name in enumerate(names)}, [])
        )
        bytewise.pre_tokenizer = level(add_prefix_space=False)
        bytewise.decoder = tokenizers.decoders.ByteLevel()
        bytewise.post_processor = tokenizers.processors.TemplateProcessing(
            "<|start|> $A", special_tokens=[("<|start|>", 257)]
        )
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=bytewise, eos_token="<|end|>", bos_token="<|start|>"
        )
        tokenizer.chat_template = template
        tokenizer.save_pretrained(folder)
        ends = {"eos_token_id": 256, "bos_token_id": 257, "pad_token_id": None}
        config = transformers.AutoConfig.for_model(
            architecture, **SIZES, **ARCHITECTURES[architecture], **ends, tie_word_embeddings=False
        )
        torch.manual_seed(seed)
        network = transformers.AutoModelForCausalLM.from_config(config).eval()
        network.save_pretrained(folder)
        return network, transformers.AutoTokenizer.from_pretrained(folder)

    return save


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return request.param


@pytest.fixture
def ask():
    """Sends requests at once to the checkpoint in `tiny`, for replies or exceptions."""

    async def send(requests, settings):
        provider = find_provider(Model("hf/./tiny", **settings))
        await provider.open()
        try:
            return await asyncio.gather(*map(provider.complete, requests), return_exceptions=True)
        finally:
            await provider.close()

    return lambda requests, **settings: asyncio.run(send(requests, settings))


@pytest.fixture
def forward(transformers, monkeypatch):
    """Has each batch of prompts or new tokens shown to a function before the model gets it."""
    from adjudge.providers.local.checkpoint import Checkpoint

    def watch(look, real=Checkpoint.forward):
        def watched(self, tokens, *cache, **hints):
            if "logits_to_keep" in hints:  # Not the trial pass on loading.
                look(tokens)
            return real(self, tokens, *cache, **hints)

        monkeypatch.setattr(Checkpoint, "forward", watched)

    return watch
