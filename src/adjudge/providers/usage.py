"""Reads the token counts and the cost that a server reports, which are not always sound."""

import math
from typing import Any

from adjudge.core.messages import Message, Usage

_MOST_TOKENS = 10**10
# Many servers report no more than these, which are then read at a fraction of the cost.
_PLAIN = {"prompt_tokens", "completion_tokens", "total_tokens"}
# Sizes of a context window to which servers cut a prompt, less the token that some keep free.
_WINDOWS = {2**power - free for power in range(11, 18) for free in (0, 1)}


def plausible_usage(usage: Usage) -> Usage:
    """`usage` without the figures that no call could have, which then count as not reported."""
    tokens = usage.input_tokens, usage.output_tokens
    sound = all(0 <= number <= _MOST_TOKENS for number in tokens)
    read, written = map(round, tokens) if sound else (0, 0)
    cached, reasoning = _count(usage.cached_tokens), _count(usage.reasoning_tokens)
    return Usage(read, written, _amount(usage.cost), min(cached, read), min(reasoning, written))


def chat_usage(used: Any) -> tuple[Usage, int]:
    """A chat completion's usage, and the input tokens that were written to a cache."""
    read, written = _count(used, "prompt_tokens"), _count(used, "completion_tokens")
    if written and used.keys() <= _PLAIN and used.get("total_tokens") in (None, read + written):
        return Usage(read, written) if max(read, written) <= _MOST_TOKENS else Usage(), 0
    reasoning = _count(used, "completion_tokens_details", "reasoning_tokens")
    # xAI and Gemini count reasoning beside the completion, and not within it.
    if reasoning > written:
        written += reasoning
    if read and (beside := _count(used, "total_tokens") - read - written) > 0:
        written, reasoning = written + beside, reasoning or beside
    if not written and _amount(used, "completion_tokens") is None:
        read = 0  # To price the input alone would make the call look cheap.
    cached = _count(used, "prompt_tokens_details", "cached_tokens")
    cached = cached or _count(used, "prompt_cache_hit_tokens")
    usage = plausible_usage(Usage(read, written, _reported_cost(used), cached, reasoning))
    return usage, _count(used, "prompt_tokens_details", "cache_write_tokens")


def responses_usage(used: Any) -> tuple[Usage, int]:
    """As `chat_usage`, for the Responses API."""
    usage = Usage(
        _count(used, "input_tokens") if _counts_output(used) else 0,
        _count(used, "output_tokens"),
        _reported_cost(used),
        _count(used, "input_tokens_details", "cached_tokens"),
        _count(used, "output_tokens_details", "reasoning_tokens"),
    )
    return plausible_usage(usage), _count(used, "input_tokens_details", "cache_write_tokens")


def anthropic_usage(used: Any) -> tuple[Usage, int]:
    """As `chat_usage`. Anthropic counts what it read from or wrote to a cache beside the input."""
    cached = _count(used, "cache_read_input_tokens")
    writes = _count(used, "cache_creation_input_tokens")
    usage = Usage(
        _count(used, "input_tokens") + cached + writes if _counts_output(used) else 0,
        _count(used, "output_tokens"),
        _reported_cost(used),
        cached,
        _count(used, "output_tokens_details", "thinking_tokens"),
    )
    return plausible_usage(usage), writes


def seems_shortened(messages: list[Message], counted: int) -> bool:
    """Whether a server `counted` too few input tokens to have read the whole prompt."""
    length = sum(len(message.content) for message in messages)
    if not counted or length < max(8000, 4.5 * counted):
        return False
    words = sum(len(message.content.split()) for message in messages)
    return counted in _WINDOWS or counted < 0.9 * words


def _counts_output(used: Any) -> bool:
    return _amount(used, "output_tokens") is not None


def _reported_cost(used: Any) -> float | None:
    cost = _amount(used, "cost")
    if cost is None or not used.get("is_byok"):
        return cost
    # With the user's own key, OpenRouter's cost is only its fee.
    upstream = _amount(used, "cost_details", "upstream_inference_cost")
    return None if upstream is None else cost + upstream


def _count(value: Any, *path: str) -> int:
    return round(_amount(value, *path) or 0)


def _amount(value: Any, *path: str) -> float | None:
    """The finite number, not below 0, at this path into `value`."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    if value is None or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < math.inf else None
