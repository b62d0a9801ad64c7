"""Content hashes and seeds that are the same on every machine. Stored runs depend on them."""

from hashlib import blake2b

import msgspec

_encode = msgspec.json.Encoder(order="sorted").encode


def digest(*parts: object) -> str:
    """A short hash of JSON-like values."""
    try:
        content = _encode(parts)
    except TypeError:  # Keys such as numbers cannot be sorted until they are text.
        content = _encode(msgspec.to_builtins(parts, str_keys=True))
    return blake2b(content, digest_size=10).hexdigest()


def derive_seed(*parts: object) -> int:
    """A seed in [0, 2^31), which every endpoint accepts."""
    return int.from_bytes(blake2b(_encode(parts), digest_size=4).digest()) >> 1
