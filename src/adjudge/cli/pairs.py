"""Reads flags of the form KEY=VALUE."""

from adjudge.core.errors import InputError


def key_values(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag} takes KEY=VALUE, not {text!r}")
        pairs[key.strip()] = value
    return pairs
