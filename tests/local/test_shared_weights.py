"""Providers of one checkpoint that are open together hold its weights once."""

import asyncio

from adjudge import Message, Model, Request
from adjudge.providers.registry import find_provider


def test_only_other_weights_or_another_dtype_are_loaded_again(save, transformers, monkeypatch):
    loads, real = [], transformers.AutoModelForCausalLM.from_pretrained

    def counted(*arguments, **settings):
        loads.append(settings["dtype"])
        return real(*arguments, **settings)

    def provider(**settings):
        return find_provider(Model("hf/./tiny", temperature=0, **settings))

    async def replies():
        alike = [provider(max_tokens=4), provider(max_tokens=8, name="longer")]
        halved = provider(max_tokens=8, extra={"dtype": "bfloat16"})
        await asyncio.gather(*(one.open() for one in alike))
        await halved.open()
        save("tiny", seed=1)
        retrained = provider(max_tokens=8)
        await retrained.open()
        request = Request([Message("user", "Hello")], 0)
        said = await asyncio.gather(*(one.complete(request) for one in [*alike, retrained]))
        await asyncio.gather(*(one.close() for one in [*alike, halved, retrained]))
        return said

    save("tiny")
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", counted)
    short, long, retrained = asyncio.run(replies())
    assert loads == ["float32", "bfloat16", "float32"]
    assert (short.usage.output_tokens, long.usage.output_tokens) == (4, 8)
    assert retrained.text != long.text
