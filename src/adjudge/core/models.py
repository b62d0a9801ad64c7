"""What is tested: a model with its settings, or a Python function."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct


class Model(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`model` is `openai/NAME`, `anthropic/NAME`, `hf/NAME`, `file.py:function` or a function.

    `api_key_env` names the environment variable that holds the key for `base_url`. Prices are in
    dollars per million tokens. `extra` is merged into the body of each request.
    """

    model: Any
    name: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api: Literal["chat", "completions"] = "chat"
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    extra: dict[str, Any] = {}
    timeout: float | None = None
    price_in: float | None = None
    price_out: float | None = None

    @property
    def label(self) -> str:
        """The name under which results are shown."""
        if self.name or isinstance(self.model, str):
            return self.name or str(self.model)
        return str(getattr(self.model, "__name__", type(self.model).__name__))


ModelLike = Model | str | Callable[..., Any]
