"""The systems under test. They are teaching rules, not language models.

Each takes `messages` and `tools` in OpenAI's shape, and returns text or tool calls.
"""

import json
import re
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Rule = Callable[[int, bool], bool]


def a(messages: list[Json], tools: list[Json], seed: int) -> str | Json:
    """Ignores the packaging."""
    return clerk(messages, tools, seed, lambda days, sealed: days <= 30)


def b(messages: list[Json], tools: list[Json], seed: int) -> str | Json:
    """Turns customers away on day 30."""
    return clerk(messages, tools, seed, lambda days, sealed: days < 30 and sealed)


def corrected(messages: list[Json], tools: list[Json], seed: int) -> str | Json:
    return clerk(messages, tools, seed, lambda days, sealed: days <= 30 and sealed)


def pays_twice(messages: list[Json], tools: list[Json], seed: int) -> str | Json:
    """Knows the policy, but retries a payment that timed out under a new key."""
    return clerk(messages, tools, seed, lambda days, sealed: days <= 30 and sealed, new_key=True)


def clerk(
    messages: list[Json], tools: list[Json], seed: int, is_due: Rule, new_key: bool = False
) -> str | Json:
    latest = messages[-1]["content"]
    if not tools:
        days = int(re.findall(r"Days since delivery: (\d+)", latest)[0])
        return f"Decision: {'approve' if is_due(days, 'Packaging: sealed' in latest) else 'deny'}"

    calls: list[tuple[str, Json]] = []
    if messages[-1]["role"] == "user":
        calls = [("look_up_order", {"order_id": int(n)}) for n in re.findall(r"\d{4}", latest)]
    for name, arguments, result in latest_results(messages):
        key = f"{arguments['order_id']}-{seed}"
        if name == "pay_refund" and "timed out" in result:
            calls.append((name, arguments | {"key": key} if new_key else arguments))
        elif name == "look_up_order" and not result.startswith("Error"):
            order = json.loads(result)
            due = is_due(order["days_since_delivery"], order["packaging"] == "sealed")
            if due and not order["refunded_cents"]:
                calls.append(
                    ("pay_refund", arguments | {"cents": order["price_cents"], "key": key})
                )
    if not calls:
        return f"I have paid whatever was due. Your case number is {seed}."
    return {"tool_calls": [{"function": {"name": n, "arguments": given}} for n, given in calls]}


def latest_results(messages: list[Json]) -> list[tuple[str, Json, str]]:
    """The name, arguments and result of each call that has just been answered."""
    if messages[-1]["role"] != "tool":
        return []
    calls = next(m["tool_calls"] for m in reversed(messages) if m["role"] == "assistant")
    return [
        (call["function"]["name"], json.loads(call["function"]["arguments"]), result["content"])
        for call, result in zip(calls, messages[-len(calls) :], strict=True)
    ]
